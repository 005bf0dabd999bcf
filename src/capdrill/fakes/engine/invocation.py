"""A command line: its strict parser, and the conversation that it asks for.

The `commands` of a personality write each flag as in a help text: `-m, --model <name>`,
`--sandbox <on|off>`, `--tools <name...>` or, where the value may be left out, `--resume [id]`. It
maps to what it means: a setting (`model`), a setting with its value (`format=json`), or nothing.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import UUID, Failure, Json, Personality
from capdrill.fakes.engine.store import FakeStore


class Flag(NamedTuple):
    names: list[str]
    placeholder: str
    meaning: str

    @property
    def choices(self) -> list[str]:
        return self.placeholder[1:-1].split("|") if "|" in self.placeholder else []


class Invocation(Overridable):
    """What a command line asks for. It is read to its end, whatever is wrong with it."""

    def __init__(self, fake: Personality, program: str, words: list[str]) -> None:
        self._fake = fake
        self.argv = [program, *words]
        self.command = program
        # Each flag by its last name, with all the values that it was given.
        self.flags: dict[str, list[str]] = {}
        self.settings: dict[str, list[str]] = {}
        self.errors: list[str] = []
        self._read_arguments(self._read_flags(list(words)))
        self._check_combinations()

    @property
    def spec(self) -> dict[str, Json]:
        return dict(self._fake.data["commands"].get(self.command) or {})

    @property
    def allows_shell(self) -> bool:
        allowed = re.split(r"[, ]", ",".join(self.settings.get("allow", ())))
        return self._fake.data.get("shell_tool") in allowed

    def get(self, setting: str) -> str | None:
        return self.settings[setting][-1] if self.settings.get(setting) else None

    def help(self) -> str:
        start = f"{self.command} "
        below = [name for name in self._fake.data["commands"] if name.startswith(start)]
        arguments = "".join(f" [{name.upper()}]" for name in self.spec.get("arguments", ()))
        lines = [f"Usage: {self.command} [OPTIONS]{arguments}"]
        if below:
            lines += ["", "Commands:", *(f"  {name.removeprefix(start)}" for name in below)]
        return "\n".join([*lines, "", "Options:", *(f"  {text}" for text in self._written())])

    def wish(self) -> dict[str, str | None]:
        """Which conversation it asks for, as the call log has that."""
        asked = next((it for it in ("resume", "latest", "new_id") if it in self.settings), "fresh")
        return {"asked": asked, "asked_id": self.get(asked)}

    def open_conversation(self, store: FakeStore) -> FakeConversation:
        conversation = self._conversation(store)
        conversation.model = self.get("model") or conversation.model
        conversation.effort = self.get("effort") or conversation.effort
        conversation.system_text = self.get("system") or conversation.system_text
        conversation.mode = self.mode_for(conversation)
        if conversation.mode not in self._fake.modes:
            raise Failure(f"unknown mode '{conversation.mode}'")
        store.attach(conversation)
        return conversation

    def mode_for(self, conversation: FakeConversation) -> str:
        return self.get("mode") or conversation.mode

    def _conversation(self, store: FakeStore) -> FakeConversation:
        cwd = os.path.realpath(self.get("cwd") or ".")
        if not Path(cwd).is_dir():
            raise Failure(f"No such directory: {cwd}")
        chosen = self.get("new_id")
        if chosen is not None and not UUID.fullmatch(chosen):
            raise Failure("Invalid session ID. Must be a valid UUID.")
        if "resume" in self.settings:
            found = store.reopen(self.get("resume") or "", cwd)
        elif "latest" in self.settings:
            found = store.reopen_latest(cwd, anywhere="anywhere" in self.settings)
        else:
            return store.open_as(chosen, cwd) if chosen else FakeConversation(self._fake, cwd)
        if "fork" in self.settings or self.spec.get("forks"):
            found = store.fork(found)
            found.id = chosen or found.id
        return found

    def _written(self) -> dict[str, str | None]:
        return {**self.spec.get("flags", {}), "-h, --help": "help", "--version": "version"}

    def _flag(self, name: str) -> Flag | None:
        for text, meaning in self._written().items():
            names, *placeholder = re.split(r" (?=[<\[])", text)
            if name in names.split(", "):
                return Flag(names.split(", "), "".join(placeholder), meaning or "")
        return None

    def _read_flags(self, words: list[str]) -> list[str]:
        """Returns the words that are neither flags nor subcommands."""
        arguments: list[str] = []
        while words:
            word = words.pop(0)
            if word == "--":
                return arguments + words
            if _is_flag(word):
                self._read_flag(word, words)
            elif not arguments and f"{self.command} {word}" in self._fake.data["commands"]:
                self.command += f" {word}"
            else:
                arguments.append(word)
        return arguments

    def _read_flag(self, word: str, rest: list[str]) -> None:
        name, equals, attached = word.partition("=")
        flag = self._flag(name)
        if not flag or (equals and not flag.placeholder):
            self.errors.append(f"unexpected argument '{word if flag else name}' found")
            return
        values = [attached] if equals else []
        many = flag.placeholder.endswith("...>") and not equals
        while flag.placeholder and rest and not _is_flag(rest[0]) and (many or not values):
            values.append(rest.pop(0))
        if flag.placeholder.startswith("<") and not values:
            self.errors.append(f"a value is required for '{name} {flag.placeholder}'")
        for value in values:
            if flag.choices and value not in flag.choices:
                self.errors.append(f"invalid value '{value}' for '{name} {flag.placeholder}'")
        self.flags.setdefault(flag.names[-1], []).extend(values)
        for meaning in flag.meaning.split():
            setting, _, fixed = meaning.partition("=")
            self._set(setting, [fixed] if fixed else values)

    def _set(self, setting: str, values: list[str]) -> None:
        self.settings.setdefault(setting, []).extend(values)
        if setting == "config":
            for key, _, value in (pair.partition("=") for pair in values):
                if meaning := self._fake.data["config"].get(key):
                    self._set(meaning, [value.strip("\"'")])

    def _read_arguments(self, arguments: list[str]) -> None:
        settings = list(self.spec.get("arguments", ()))
        if "latest" in self.settings and "resume" in settings and len(arguments) < len(settings):
            settings.remove("resume")
        for setting, argument in zip(settings, arguments, strict=False):
            self._set(setting, [argument])
        if len(arguments) > len(settings):
            self.errors.append(f"unexpected argument '{arguments[len(settings)]}' found")

    def _check_combinations(self) -> None:
        def given(text: str) -> bool:
            name, equals, value = text.partition("=")
            return name in self.flags and (not equals or value in self.flags[name])

        for rule in self.spec.get("refuses", ()):
            if all(map(given, rule.get("with", ()))) and not any(
                map(given, rule.get("unless", ()))
            ):
                self.errors.append(rule["says"])


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"
