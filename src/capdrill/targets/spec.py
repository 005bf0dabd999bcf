"""A target as records. It says how to install, configure and start an agent, never what it does."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from capdrill.core.history import Json
from capdrill.core.names import DEFAULT_PROFILE, Selector

Argv = tuple[str, ...]


@dataclass(frozen=True)
class Package:
    name: str
    version: str = "latest"


@dataclass(frozen=True)
class Engine:
    """Where an adapter's bundled engine states its version."""

    name: str
    package: str
    key: str = "version"


@dataclass(frozen=True)
class Install:
    registry: Literal["npm", "pypi"]
    # The first package gives the target its version.
    packages: tuple[Package, ...]
    python: str | None = None
    engine: Engine | None = None

    @property
    def main(self) -> Package:
        return self.packages[0]

    def at(self, version: str) -> "Install":
        return replace(self, packages=(Package(self.main.name, version), *self.packages[1:]))


@dataclass(frozen=True)
class Config:
    """What an agent is given. Profiles and surfaces lay theirs over the target's."""

    vars: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    # Path under the home -> text, or data that is written as JSON.
    files: Mapping[str, Json] = field(default_factory=dict)
    args: Argv = ()
    # What the ACP client offers: "terminal", "fs".
    client: tuple[str, ...] = ()

    def overlaid(self, top: "Config") -> "Config":
        return Config(
            {**self.vars, **top.vars},
            {**self.env, **top.env},
            _merged(dict(self.files), dict(top.files)),
            self.args + top.args,
            self.client + top.client,
        )


@dataclass(frozen=True)
class IdSource:
    """Where a CLI tells its session's id: in its output, or else in files under the home."""

    pattern: str
    files: str | None = None


@dataclass(frozen=True)
class Cli:
    """A headless command line. `command` has slots for ${session}, ${options} and ${prompt}."""

    command: Argv
    # Patterns for the executable, where it is not on the install's PATH. The first match wins.
    program: tuple[str, ...] = ()
    session_id: IdSource | None = None
    resume: Argv = ()
    latest: Argv = ()
    fork: Argv = ()
    session_id_flag: Argv = ()
    image: Argv = ()
    other_model: Argv = ()
    # Nobody can be asked, so this is how a caller allows the shell tool.
    allow: Argv = ()
    modes: Mapping[str, Argv] = field(default_factory=dict)


@dataclass(frozen=True)
class Extension:
    """A vendor's own JSON-RPC method, with its parameters as a template."""

    method: str
    params: Json


@dataclass(frozen=True)
class Acp:
    command: Argv
    # The vendor's own CLI inside the same install, to try the session's id on.
    native: Cli | None = None
    steer: Extension | None = None


@dataclass(frozen=True)
class Dialog:
    shows: str
    press: Argv


@dataclass(frozen=True)
class Permission:
    shows: str
    allow: Argv
    deny: Argv


@dataclass(frozen=True)
class Tui:
    """An interactive command line, the patterns by which to read its screen, and its keys."""

    command: Argv
    # The input box, with one group around what is typed there.
    ready: str
    working: str
    reply: str
    quit: str
    failed: str = ""
    interrupt: Argv = ("esc",)
    dialogs: tuple[Dialog, ...] = ()
    permission: Permission | None = None
    session_id: IdSource | None = None
    resume: Argv = ()
    # Flags for a start in which the client's consent is enough to run a command.
    allow: Argv = ()


Launch = Acp | Cli | Tui


@dataclass(frozen=True)
class Surface:
    launch: Launch
    install: Install | None = None
    config: Config = Config()


@dataclass(frozen=True)
class Profile:
    about: str
    config: Config


@dataclass(frozen=True)
class Target:
    id: str
    surfaces: Mapping[str, Surface]
    config: Config = Config()
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    # Laid over the configuration to name a model that the agent has never heard of.
    unknown_model: Config | None = None
    kind: Literal["real", "fake"] = "real"
    licence: str = ""
    terms: str = ""
    # Why it must not be drilled.
    disabled: str = ""
    # Why nobody has run this file yet.
    untried: str = ""
    needs_account: bool = False
    # What the agent needs to read outside its install.
    mounts: tuple[Path, ...] = ()
    # The user's own target file; None for one that capdrill ships.
    path: Path | None = None
    # What people call the agent in tables.
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setup:
    """A target with its surface, version and profile chosen."""

    target: Target
    surface: str
    # None: the target file's pin.
    version: str | None = None
    profile: str = DEFAULT_PROFILE

    @property
    def launch(self) -> Launch:
        return self.target.surfaces[self.surface].launch

    @property
    def install(self) -> Install | None:
        install = self.target.surfaces[self.surface].install
        return install.at(self.version) if install and self.version else install

    @property
    def config(self) -> Config:
        config = self.target.config.overlaid(self.target.surfaces[self.surface].config)
        profile = self.target.profiles.get(self.profile)
        return config.overlaid(profile.config) if profile else config

    @property
    def label(self) -> str:
        return str(Selector(self.target.id, self.surface, self.version, self.profile))

    @property
    def argument(self) -> str:
        """What to type after `capdrill run` to get this setup again."""
        name = str(self.target.path or self.target.id)
        return str(Selector(name, self.surface, self.version, self.profile))

    @property
    def recipe(self) -> str:
        """A digest of how the agent is configured and started, whatever its version or folder."""
        text = repr((self.launch, self.config, self.target.unknown_model))
        if self.target.path:
            text = text.replace(str(self.target.path.parent), "")
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def slug(self, version: str) -> str:
        """The name of its evidence folder."""
        profile = () if self.profile == DEFAULT_PROFILE else (self.profile,)
        return re.sub(r"[^\w.-]", "-", "-".join((self.target.id, self.surface, version, *profile)))


def _merged(base: Json, top: Json) -> Json:
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    return base | {key: _merged(base.get(key), value) for key, value in top.items()}
