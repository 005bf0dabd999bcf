"""All that a driver needs to start an agent: a sandbox, a home and the target's configuration."""

import json
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from capdrill.core.errors import Inconclusive
from capdrill.core.untrusted import one_line
from capdrill.install.agents import Installed
from capdrill.sandbox.confined import write_within
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit.config import Config, Place, path_in
from capdrill.surfaces.kit.template import fill, fill_argv


@dataclass(frozen=True)
class LaunchContext:
    sandbox: Sandbox
    journal: Journal
    installed: Installed
    config: Config
    home: Path
    workspace: Path
    # model_url and here.
    places: Mapping[str, str]
    # Process names, shared by all stages of a drill.
    names: Iterator[str]
    # How long an idle agent may stay silent, in seconds.
    patience: float
    # For a gateway: it starts its agent anew for each turn, however long it lives itself.
    drives_a_cli: bool = False

    @cached_property
    def values(self) -> dict[str, str]:
        places = {
            **self.places,
            "home": self.sandbox.inside(self.home),
            "workspace": self.sandbox.inside(self.workspace),
            "install": str(self.installed.folder or ""),
        }
        return self.config.values(places)

    def write_files(self) -> None:
        if not self.home.is_symlink():
            self.home.mkdir(exist_ok=True)
        for path, text in self.files("home").items():
            self.write(self.home / path, text)

    def run_setup(self) -> None:
        for words in self.config.setup:
            said: list[str] = []
            command = replace(self.command(words, self.workspace), name="setup")
            process = Process(self.sandbox, self.journal, command, said.append)
            process.close_input()
            self.journal.wait(partial(getattr, process, "ended"), self.patience)
            if process.status != 0:
                how = process.last_words().replace("the agent", "it", 1)
                printed = f"; it printed: {one_line(said[-1])}" if said else ""
                raise Inconclusive(
                    f"`setup:` failed at {one_line(shlex.join(words))}: {how}{printed}"
                )

    def files(self, place: Place) -> dict[PurePosixPath, str]:
        found = {}
        for name, template in self.config.files_in(place).items():
            if (path := path_in(place, name, self.values)) is None:
                raise Inconclusive(f"the file {name!r} is not inside the throwaway {place}")
            content = fill(template, self.values)
            found[path] = content if isinstance(content, str) else json.dumps(content, indent=2)
        return found

    def write(self, path: Path, text: str) -> None:
        write_within(self.sandbox.root, path, text, 0o777 if text.startswith("#!") else 0o666)

    def command(
        self,
        words: Sequence[str],
        cwd: Path,
        values: Mapping[str, str] | None = None,
        **slots: Sequence[str],
    ) -> Command:
        located = dict(self.installed.located)
        words = [located.get(word, word) for word in words]
        argv = fill_argv(words, {**self.values, **(values or {})}, **slots)
        return Command(next(self.names), argv, self.environment(), self.sandbox.inside(cwd))

    def program(self, words: Sequence[str]) -> tuple[str, ...]:
        """A command for the agent to start, which may do so without the install on its PATH."""
        name, *arguments = fill_argv(words, self.values)
        found = shutil.which(name, path=":".join(map(str, self.installed.path)))
        return found or name, *arguments

    def environment(self) -> dict[str, str]:
        base = self.sandbox.environment(self.home, self.installed.path)
        return base | {name: fill(text, self.values) for name, text in self.config.env.items()}
