"""What an agent is given: variables, environment, files and flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, TypeAlias

from capdrill.core.jsondata import Json
from capdrill.surfaces.kit.template import fill

Argv: TypeAlias = tuple[str, ...]
Place: TypeAlias = Literal["home", "workspace"]

# The client can put the model's questions to its user.
QUESTIONS = "questions"


@dataclass(frozen=True)
class Config:
    vars: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    # Path under the home, and under the workspace -> text, or data that is written as JSON.
    files: Mapping[str, Json] = field(default_factory=dict)
    workspace: Mapping[str, Json] = field(default_factory=dict)
    args: Argv = ()
    # What the client offers: over ACP "terminal" and "fs", and in one drill QUESTIONS.
    client: tuple[str, ...] = ()
    # Commands that prepare a home, once its files are written.
    setup: tuple[Argv, ...] = ()
    # Name -> command. The client passes them to every session.
    mcp_servers: Mapping[str, Argv] = field(default_factory=dict)

    def overlaid(self, top: "Config") -> "Config":
        return Config(
            {**self.vars, **top.vars},
            {**self.env, **top.env},
            _merged(dict(self.files), dict(top.files)),
            _merged(dict(self.workspace), dict(top.workspace)),
            self.args + top.args,
            self.client + top.client,
            self.setup + top.setup,
            {**self.mcp_servers, **top.mcp_servers},
        )

    def files_in(self, place: Place) -> Mapping[str, Json]:
        return self.files if place == "home" else self.workspace

    def values(self, places: Mapping[str, str]) -> dict[str, str]:
        return {**places, **{name: fill(text, places) for name, text in self.vars.items()}}


@dataclass(frozen=True)
class Profile:
    about: str = ""
    config: Config = Config()
    mounts: tuple[Path, ...] = ()


def path_in(place: Place, name: str, values: Mapping[str, str]) -> PurePosixPath | None:
    """A file's name with its variables filled in, relative to its place. None if it leads out."""
    text = fill(name, values)
    path = PurePosixPath(values["home"] + text[1:] if text.startswith("~/") else text)
    if path.is_relative_to(values[place]):
        path = path.relative_to(values[place])
    outside = path.is_absolute() or ".." in path.parts or not path.parts
    return None if outside or (place, path.parts[0]) == ("workspace", ".git") else path


def _merged(base: Json, top: Json) -> Json:
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    return base | {key: _merged(base.get(key), value) for key, value in top.items()}
