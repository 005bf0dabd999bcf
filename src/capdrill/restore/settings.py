"""A session's model, mode and other options: what they are, and were before a reopening."""

import hashlib

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import short

# The settings that every agent must state.
NAMES = ("model", "mode")
MOST_OPTIONS = 50

_LONGEST_VALUE = 150


class SessionSettings:
    def __init__(self) -> None:
        self.current: dict[str, str | None] = {}
        # What the client has reason to believe. It stays behind when a reopening resets a value.
        self.expected: dict[str, str | None] = {}
        # Settings that the client asked to change, with no answer yet.
        self.asked: set[str] = set()
        self.just_reopened = False
        # The ids of the options that are the model and the mode.
        self._main_options: dict[str, str | None] = {}

    def reopen(self) -> None:
        self.current.clear()
        self.asked.clear()
        self.just_reopened = True

    def report(self, body: Json) -> None:
        """Take in any answer or update in which an agent may state its settings."""
        stated = {
            "model": dig(body, "models", "currentModelId"),
            "mode": dig(body, "modes", "currentModeId") or dig(body, "currentModeId"),
        }
        options = {
            short(option.get("configId", option.get("id"))): option
            for option in objects(dig(body, "configOptions"))[:MOST_OPTIONS]
        }
        # Where several options share a category, the first is the main one.
        for option_id, option in reversed(options.items()):
            if (name := option.get("category") or option_id) in NAMES:
                self._main_options[name] = option_id
        for option_id, option in options.items():
            if name := self._name_of(option_id):
                stated[name] = option.get("currentValue")
        for name, value in stated.items():
            if (text := _text(value)) and self._has_room_for(name):
                undisputed = self.expected.get(name) == self.current.get(name)
                if name not in self.expected or (undisputed and not self.just_reopened):
                    self.expected[name] = text
                self.current[name] = text

    def choice(self, method: str, params: Json) -> tuple[str, str | None] | None:
        """The setting that a request changes, and the value that it asks for."""
        if method == "session/set_mode":
            return "mode", _text(dig(params, "modeId"))
        if method == "session/set_model":
            return "model", _text(dig(params, "modelId"))
        name = self._name_of(short(dig(params, "configId")))
        return (name, _text(dig(params, "value"))) if name and self._has_room_for(name) else None

    def choose(self, name: str, value: str | None, answer: Json) -> None:
        self.current[name] = value
        self.report(answer)
        self.expected[name] = self.current[name]

    def _name_of(self, option_id: str | None) -> str | None:
        main = (name for name, its_id in self._main_options.items() if its_id == option_id)
        name = next(main, None)
        if name is None and option_id in self._main_options:
            return f"option {option_id}"  # another option is the one of that name
        return name or option_id

    def _has_room_for(self, name: str) -> bool:
        known = self.expected.keys() | self.asked
        return name in NAMES or name in known or len(known) < MOST_OPTIONS


def _text(value: Json) -> str | None:
    """A value as it is kept. A long one ends in a digest, so that all of it is compared."""
    text = short(str(value).lower() if isinstance(value, bool) else value)
    if text and len(text) > _LONGEST_VALUE:
        digest = hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
        return f"{text[:_LONGEST_VALUE]}… ({digest})"
    return text
