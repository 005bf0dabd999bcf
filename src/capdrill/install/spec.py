"""What to install: packages of one registry at exact versions, or an archive."""

from dataclasses import dataclass, replace
from typing import Literal

# In place of a day: that of the version's own release.
AS_RELEASED = "released"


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
class Archive:
    platform: str
    # A URL, or a path on this machine.
    source: str
    sha256: str
    program: str


@dataclass(frozen=True)
class Install:
    registry: Literal["npm", "pypi", "archive"]
    # The first package gives the target its version.
    packages: tuple[Package, ...]
    python: str | None = None
    engine: Engine | None = None
    archives: tuple[Archive, ...] = ()
    # Nothing that was released after this day is installed.
    as_of: str | None = None

    @property
    def main(self) -> Package:
        return self.packages[0]

    @property
    def own_engine(self) -> Package | None:
        """The engine, where it is installed beside its adapter and not through it."""
        name = self.engine and self.engine.package
        return next((package for package in self.packages[1:] if package.name == name), None)

    def only(self, package: Package) -> "Install":
        return replace(self, packages=(package,))

    def at(self, version: str) -> "Install":
        """VERSION, or VERSION,ENGINE. `latest` holds for both."""
        main, _, engine = version.partition(",")
        wanted = {self.main: main, self.own_engine: engine or (main if main == "latest" else "")}
        moved = (Package(each.name, wanted.get(each) or each.version) for each in self.packages)
        return replace(self, packages=tuple(moved))
