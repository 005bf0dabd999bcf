"""What a gate finds, and the exit status that follows from it.

A finding's kind alone decides whether it fails the gate (1), keeps it from telling (3), or is only
shown. A waiver lifts the first, and never the second.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from capdrill.claims.claim import Claim, ClaimSheet, Remedy, UnreadClaim
from capdrill.core.errors import Exit
from capdrill.core.names import Selector
from capdrill.matrix.diff import Change
from capdrill.matrix.gate.policy import Policy
from capdrill.matrix.gate.waivers import Waiver
from capdrill.truth.lineage import Backing
from capdrill.truth.records import JudgedClaim, TargetResult, Through, Verdict


class FindingKind(StrEnum):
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


_BROKEN = (FindingKind.OVERCLAIM, FindingKind.UNMET, FindingKind.DRIFT, FindingKind.EXPIRED_WAIVER)
_COULD_NOT_TELL = (
    FindingKind.UNKNOWN,
    FindingKind.MISSING,
    FindingKind.STALE,
    FindingKind.FAKE,
    FindingKind.UNJUDGED,
    FindingKind.UNCOMPARED,
)


class Blame(StrEnum):
    """Whose a fault through a gateway is, by what the direct result shows."""

    GATEWAY = "gateway"
    AGENT = "agent"
    UNKNOWN = "unknown"


def why_not_offered(target: TargetResult, row: str) -> str:
    return f"it is not offered through the gateway: {target.not_offered[row]}"


class NotJudged(StrEnum):
    """The reasons why a claim has no verdict."""

    NO_ROW = "no_row"
    AMBIGUOUS_AGENT = "ambiguous_agent"
    UNKNOWN_AGENT = "unknown_agent"
    NO_AGENT = "no_agent"
    UNCLEAR = "unclear"
    NO_TARGET = "target_not_drilled"
    NO_VERSION = "version_not_drilled"
    NO_CELL = "row_not_drilled"
    NOT_OFFERED = "not_offered"
    UNKNOWN = "unknown"
    LEFT_OUT = "left_out"


@dataclass(frozen=True)
class ClaimOutcome:
    """What became of one claim in the user's files: a verdict, or the reason why there is none."""

    sheet: ClaimSheet
    claim: Claim | UnreadClaim
    # One of these two is set.
    verdict: Verdict | None = None
    gap: NotJudged | None = None
    why: str = ""
    # The gate cannot pass while it stays unjudged.
    required: bool = False
    # The run that would judge it.
    wanted: Selector | None = None
    # A result of the same agent, which knows how it is run.
    namesake: TargetResult | None = None
    # In a gate of a gateway: any result through it, which knows how that is run.
    through: TargetResult | None = None
    # It is unjudged though its cell is there.
    has_cell: bool = False
    # The policy whose names its file was read with, and what it would have to add.
    policy: Policy = field(default_factory=Policy)
    remedies: tuple[Remedy, ...] = ()

    @property
    def column(self) -> str:
        return self.claim.row if isinstance(self.claim, Claim) else self.claim.column


@dataclass(frozen=True)
class GateFinding:
    kind: FindingKind
    says: str = ""
    target: TargetResult | None = None
    row: str = ""
    claims: tuple[JudgedClaim, ...] = ()
    changes: tuple[Change, ...] = ()
    waived_by: Waiver | None = None
    # Claims that went unjudged, all for one reason.
    unjudged: tuple[ClaimOutcome, ...] = ()
    # What it misses is for `track` to drill, and not for `run`.
    tracked: bool = False
    # Only a false claim, an unmet requirement or drift through a gateway has one.
    blame: Blame | None = None

    @property
    def exit(self) -> Exit:
        if self.kind in _BROKEN and not self.waived_by:
            return Exit.BROKEN
        return Exit.UNKNOWN if self.kind in _COULD_NOT_TELL else Exit.OK


@dataclass(frozen=True)
class InferredCell:
    """A cell that the verdict rests on, and that was not drilled in its version."""

    target: TargetResult
    row: str
    grounds: Backing
    in_baseline: bool = False


@dataclass(frozen=True)
class Decision:
    # The targets that were judged, with their claims.
    targets: tuple[TargetResult, ...]
    findings: tuple[GateFinding, ...]
    # One for each claim in the user's files.
    outcomes: tuple[ClaimOutcome, ...] = ()
    inferred: tuple[InferredCell, ...] = ()
    # Each release of the gateway that the targets were driven through.
    through: tuple[Through, ...] = ()
    # For each target that the verdict is about, the number of cells that it rests on.
    checked: tuple[int, ...] = ()

    @property
    def exit(self) -> Exit:
        return Exit.worst(finding.exit for finding in self.findings)

    @property
    def agents_stopped(self) -> set[str]:
        stops = [finding for finding in self.findings if finding.exit is not Exit.OK]
        unjudged = {outcome.sheet.agent for finding in stops for outcome in finding.unjudged}
        return unjudged | {finding.target.id for finding in stops if finding.target}
