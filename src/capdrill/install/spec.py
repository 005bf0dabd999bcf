"""What to install: packages of one registry, at exact versions."""

from dataclasses import dataclass, replace
from typing import Literal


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
