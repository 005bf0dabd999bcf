"""All that a driver needs to start an agent: a sandbox, a home and the target's configuration."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.system.confined import write_within
from capdrill.system.install import Installed
from capdrill.system.journal import Journal
from capdrill.system.process import Command
from capdrill.system.sandbox import Sandbox
from capdrill.targets.home_files import under_home, values_for
from capdrill.targets.spec import Config
from capdrill.targets.template import fill, fill_argv


@dataclass(frozen=True)
class Stage:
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

    @cached_property
    def values(self) -> dict[str, str]:
        places = {
            **self.places,
            "home": self.sandbox.inside(self.home),
            "workspace": self.sandbox.inside(self.workspace),
            "install": str(self.installed.folder or ""),
        }
        return values_for(self.config, places)

    def write_files(self) -> None:
        if not self.home.is_symlink():
            self.home.mkdir(exist_ok=True)
        for name, template in self.config.files.items():
            if (path := under_home(name, self.values)) is None:
                raise Inconclusive(f"the file {name!r} is not inside the throwaway home")
            content = fill(template, self.values)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            write_within(self.sandbox.root, self.home / path, text)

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

    def environment(self) -> dict[str, str]:
        base = self.sandbox.environment(self.home, self.installed.path)
        return base | {name: fill(text, self.values) for name, text in self.config.env.items()}
