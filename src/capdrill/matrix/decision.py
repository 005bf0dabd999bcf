"""What the gate found, and the exit code that follows from it."""

from dataclasses import dataclass
from enum import StrEnum

from capdrill.core.errors import Exit
from capdrill.matrix.accounts import Account
from capdrill.matrix.diff import Change
from capdrill.matrix.waivers import Waiver
from capdrill.truth.inference import Grounds
from capdrill.truth.records import JudgedClaim, TargetResult


class Kind(StrEnum):
    OVERCLAIM = "overclaim"
    UNMET = "unmet"
    DRIFT = "drift"
    EXPIRED_WAIVER = "expired_waiver"
    UNKNOWN = "unknown"
    MISSING = "missing"
    STALE = "stale"
    FAKE = "fake"
    UNJUDGED = "unjudged"
    UNCOMPARED = "uncompared"
    UNDERCLAIM = "underclaim"
    # An agent's own false claim, where the gate was asked about something else.
    HANDSHAKE = "handshake"
    UNUSED_WAIVER = "unused_waiver"
    NOTE = "note"


_BROKEN = (Kind.OVERCLAIM, Kind.UNMET, Kind.DRIFT, Kind.EXPIRED_WAIVER)
_UNKNOWN = (Kind.UNKNOWN, Kind.MISSING, Kind.STALE, Kind.FAKE, Kind.UNJUDGED, Kind.UNCOMPARED)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    says: str = ""
    target: TargetResult | None = None
    row: str = ""
    claims: tuple[JudgedClaim, ...] = ()
    changes: tuple[Change, ...] = ()
    waived_by: Waiver | None = None
    # Claims that went unjudged, all for one reason.
    accounts: tuple[Account, ...] = ()

    @property
    def exit(self) -> Exit:
        if self.kind in _BROKEN and not self.waived_by:
            return Exit.BROKEN
        return Exit.UNKNOWN if self.kind in _UNKNOWN else Exit.OK


@dataclass(frozen=True)
class Inferred:
    target: TargetResult
    row: str
    grounds: Grounds
    in_baseline: bool = False


@dataclass(frozen=True)
class Decision:
    # The targets that were judged, with their claims.
    targets: tuple[TargetResult, ...]
    findings: tuple[Finding, ...]
    # One for each claim in the user's files.
    accounts: tuple[Account, ...] = ()
    # The cells that the verdict rests on, and that were not drilled in their version.
    inferred: tuple[Inferred, ...] = ()

    @property
    def exit(self) -> Exit:
        return Exit.worst(finding.exit for finding in self.findings)

    @property
    def agents_stopped(self) -> set[str]:
        stops = [finding for finding in self.findings if finding.exit is not Exit.OK]
        unjudged = {account.sheet.agent for finding in stops for account in finding.accounts}
        return unjudged | {finding.target.id for finding in stops if finding.target}
