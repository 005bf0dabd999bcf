"""The one rule of `track` and `bisect` on whose releases they walk, and what stays fixed.

They walk the agent's. If it is named with a version and has a gateway, they walk the gateway's.
"""

from dataclasses import dataclass, replace

from capdrill.core.errors import InputError
from capdrill.install.registries import published
from capdrill.install.spec import Install
from capdrill.matrix.walked import Walked
from capdrill.targets.spec import TargetSetup
from capdrill.truth.records import TargetResult


@dataclass(frozen=True)
class ReleaseWalk:
    setup: TargetSetup

    @property
    def walked(self) -> Walked:
        return Walked.GATEWAY if self.setup.through and self.setup.version else Walked.AGENT

    @property
    def owner(self) -> TargetSetup:
        """The one whose releases are walked."""
        gateway = self.setup.through
        return gateway.setup if gateway and self.walked is Walked.GATEWAY else self.setup.direct

    @property
    def install(self) -> Install:
        assert self.owner.install
        return self.owner.install

    def require_releases(self, flags: str, advice: str = "") -> None:
        """`flags` are the options that take the versions."""
        owner = self.owner
        if owner.version and self.walked is Walked.GATEWAY:
            raise InputError(
                f"{self.setup.label}: give a version only to the one that stays fixed. "
                f"The other's go with {flags}."
            )
        if owner.version:
            raise InputError(f"{owner.label}: give the versions with {flags}")
        if owner.install is None or owner.install.archives:
            said = f"{owner.target.id} is not installed from a registry, so it has no releases."
            raise InputError(f"{said} {advice}".strip())

    def at(self, version: str) -> TargetSetup:
        if self.walked is Walked.GATEWAY:
            return _with_gateway_at(self.setup, version)
        return replace(self.setup, version=version)

    def has(self, run: TargetResult) -> bool:
        """Whether a run of the agent has the gateway and the fixed version of this walk."""
        gateway = self.setup.through
        if not (gateway and run.through):
            return not (gateway or run.through)
        if self.walked is Walked.GATEWAY:
            return run.version == self.agent_version and run.is_through(gateway.label)
        install = gateway.setup.install
        is_fixed = install is not None and run.through.version == install.main.version
        return is_fixed and run.is_through(gateway.label)

    @property
    def agent_version(self) -> str:
        """The version at which the agent stays, without any engine."""
        return (self.setup.version or "").partition(",")[0]

    def held(self) -> "ReleaseWalk":
        """The walk with a number for the one that stays fixed. Raises InstallFailed."""
        setup = self.setup
        if self.walked is Walked.GATEWAY:
            _, comma, engine = (setup.version or "").partition(",")
            return ReleaseWalk(replace(setup, version=f"{_number(setup)}{comma}{engine}"))
        if setup.through and setup.through.setup.install:
            return ReleaseWalk(_with_gateway_at(setup, _number(setup.through.setup)))
        return self


def _number(setup: TargetSetup) -> str | None:
    install = setup.install
    if install is None or install.archives:
        return setup.version
    return published(install).exact(install.main.version)


def _with_gateway_at(setup: TargetSetup, version: str | None) -> TargetSetup:
    assert setup.through
    own = replace(setup.through.setup, version=version)
    return replace(setup, through=replace(setup.through, setup=own))
