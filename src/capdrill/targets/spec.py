"""A target as records. It says how to install, configure and start an agent, never what it does."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Literal

from capdrill.core.jsondata import Json
from capdrill.install.agents import Installed
from capdrill.install.spec import Install
from capdrill.surfaces.kit import Can, Surface
from capdrill.surfaces.kit.config import Argv, Config, Profile
from capdrill.surfaces.kit.keys import Fields
from capdrill.surfaces.kit.surface import NOT_IN_RECIPE, given
from capdrill.targets.lacks import features_lacking
from capdrill.truth.vocabulary import DEFAULT_PROFILE, label


@dataclass(frozen=True)
class Section:
    """What a target file says under one surface's name, with what that inherits."""

    launch: Surface
    install: Install | None
    config: Config
    # The folder of the file that gave the command, whose words may be relative to it.
    folder: Path
    # Its keys as they were written, for a file that extends this one.
    written: Fields = field(compare=False, repr=False)
    # Laid over the configuration to have the drill's programs called as hooks.
    hooks: Config | None = None


@dataclass(frozen=True)
class Target:
    id: str = ""
    surfaces: Mapping[str, Section] = field(default_factory=dict)
    # What the top of the file gives to every surface.
    config: Config = field(default_factory=Config)
    install: Install | None = None
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    # Laid over the configuration to name a model that the agent has never heard of.
    unknown_model: Config | None = None
    hooks: Config | None = None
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
    # That file, and those of the user's that it extends.
    sources: tuple[Path, ...] = ()
    # What people call the agent in tables.
    aliases: tuple[str, ...] = ()
    # For a fake: the engine, to which its commands are handed.
    launcher: Argv = ()


@dataclass(frozen=True)
class Gateway:
    """A gateway file. `setup` says how to install, configure and start it, as for an agent."""

    setup: "TargetSetup"
    # What to type after --through, without a version or a profile.
    name: str
    # The surface by which it drives its agent.
    behind: str
    # Words of `lacks.LACKS`, and names of rows.
    lacks: frozenset[str] = frozenset()
    # By an agent's id: what is laid over its configuration for that agent.
    agents: Mapping[str, Config] = field(default_factory=dict)
    # How long it may stay silent, where that is longer than the run's --patience.
    patience: float = 0

    @property
    def label(self) -> str:
        return label(self.setup.target.id, None, self.setup.version, self.setup.profile)

    @property
    def argument(self) -> str:
        return label(self.name, None, self.setup.version, self.setup.profile)

    @property
    def is_users(self) -> bool:
        return self.name != self.setup.target.id


@dataclass(frozen=True)
class TargetSetup:
    """A target with its surface, version and profile chosen, and perhaps a gateway before it."""

    target: Target
    surface: str
    # None: the target file's pin.
    version: str | None = None
    profile: str = DEFAULT_PROFILE
    through: Gateway | None = None

    @property
    def direct(self) -> "TargetSetup":
        return replace(self, through=None)

    @property
    def section(self) -> Section:
        return self.target.surfaces[self.surface]

    @property
    def launch(self) -> Surface:
        launch, launcher = self.section.launch, self.target.launcher
        return launch.behind(launcher) if launcher else launch

    @property
    def install(self) -> Install | None:
        install = self.section.install
        return install.at(self.version) if install and self.version else install

    @property
    def profiles(self) -> dict[str, Profile]:
        return {DEFAULT_PROFILE: Profile(), **self.section.launch.PROFILES, **self.target.profiles}

    @property
    def config(self) -> Config:
        return self.section.config.overlaid(self.profiles[self.profile].config)

    @property
    def mounts(self) -> tuple[Path, ...]:
        return self.target.mounts + self.profiles[self.profile].mounts

    def features(self, *, upgrades: bool, live: bool) -> set[Can]:
        if live:
            return self.launch.live_features()
        more = {Can.USE_UNKNOWN_MODEL: self.target.unknown_model, Can.START_OLDER: upgrades}
        more[Can.USE_HOOKS] = self.section.hooks
        own = self.launch.features()
        if self.through:
            # The vendor's CLI is the agent's, so the gateway's surface has no say in it.
            own &= self.through.setup.launch.features() | {Can.USE_VENDOR_CLI}
            own -= features_lacking(self.through.lacks)
        return own | given(more) | {Can.START_OTHER}

    @property
    def label(self) -> str:
        gateway = self.through.label if self.through else None
        return label(self.target.id, self.surface, self.version, self.profile, gateway)

    @property
    def argument(self) -> str:
        """What to type after `capdrill run` to get this setup again."""
        name = str(self.target.path or self.target.id)
        gateway = self.through.argument if self.through else None
        return label(name, self.surface, self.version, self.profile, gateway)

    @property
    def recipe(self) -> str:
        """A digest of how the agent is configured and started, whatever its version or folder."""
        own = self._digest(_canonical, self.section.launch, self.config, self.target.unknown_model)
        if gateway := self.through:
            return self._digest(_canonical, own, gateway.setup.recipe, gateway.lacks)
        return own

    @property
    def full_recipe(self) -> str:
        """With the keys that only one drill uses."""
        return self._digest(_whole, self.recipe, self.section.launch, self.section.hooks)

    def digest_of(self, key: str) -> str:
        """A digest of one key that the recipe leaves out. It is empty if the key is not given."""
        value = self.section.hooks if key == "hooks" else getattr(self.launch, key, None)
        return self._digest(_canonical, value) if value else ""

    def _digest(self, canonical: Callable[[object], Json], *parts: object) -> str:
        text = json.dumps(parts, default=canonical, sort_keys=True)
        folders = {json.dumps(str(source.parent))[1:-1] for source in self.target.sources}
        for folder in sorted(folders - {"/"}, key=len, reverse=True):
            text = text.replace(folder, "${here}")
        return "r2-" + hashlib.sha256(text.encode()).hexdigest()[:12]

    def slug(self, version: str) -> str:
        """The name of its evidence folder."""
        profile = () if self.profile == DEFAULT_PROFILE else (self.profile,)
        through = ("through", self.through.label) if self.through else ()
        parts = self.target.id, self.surface, version, *profile, *through
        return re.sub(r"[^\w.-]", "-", "-".join(parts))


@dataclass(frozen=True)
class InstalledTarget:
    setup: TargetSetup
    installed: Installed


def _whole(record: object) -> Json:
    return vars(record) if is_dataclass(record) else _canonical(record)


def _canonical(record: object) -> Json:
    """Only what was given, so that a key which a later release adds changes no recipe."""
    if not is_dataclass(record):
        return sorted(record) if isinstance(record, set | frozenset) else str(record)
    kept = (each for each in fields(record) if each.metadata != NOT_IN_RECIPE)
    values = ((each, getattr(record, each.name)) for each in kept)
    return {each.name: value for each, value in values if value not in (each.default, {})}
