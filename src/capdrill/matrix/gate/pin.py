"""The release to pin: the newest that was itself drilled, meets a policy, and is still offered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from capdrill.claims.claim import ClaimSheet
from capdrill.core.errors import Exit
from capdrill.core.names import Selector
from capdrill.matrix.gate.decision import decide
from capdrill.matrix.gate.findings import Decision, FindingKind, GateFinding, NotJudged
from capdrill.matrix.gate.gateways import on_its_surface
from capdrill.matrix.gate.policy import Policy, RequiredTarget
from capdrill.matrix.gate.releases import ChosenReleases, release_at
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.history import Timeline
from capdrill.matrix.judged_claims import is_about
from capdrill.matrix.selection import selects
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import describe
from capdrill.truth.versions import is_prerelease
from capdrill.truth.vocabulary import DEFAULT_PROFILE

_NAMED_ROWS = 3
_OF_THE_WHOLE = {
    FindingKind.FAKE: "it is a fake",
    FindingKind.STALE: "its results are stale",
    FindingKind.EXPIRED_WAIVER: "a waiver has expired",
}


@dataclass(frozen=True)
class Shortfall:
    version: str
    # BROKEN if it is known to fall short, UNKNOWN if the gate could not tell.
    exit: Exit
    why: str


@dataclass(frozen=True)
class Pin:
    timeline: Timeline
    # None if no release meets the policy.
    result: TargetResult | None
    # Newest first. Without a result, every release is here.
    newer: tuple[Shortfall, ...]
    # The rows in which it passes only by a waiver.
    waived: tuple[str, ...] = ()


def newest_meeting(
    timelines: Sequence[Timeline],
    policy: Policy,
    today: date,
    sheets: Sequence[ClaimSheet] = (),
    allow_fakes: bool = False,
) -> list[Pin]:
    """For each timeline that is asked about: the newest release on which the gate would pass."""
    policy, sheets = on_its_surface(policy, sheets, (each.newest for each in timelines))
    scopes = ((each, _scope_for(each.runs[0], policy, sheets)) for each in timelines)
    return [_pin(timeline, scope, today, allow_fakes) for timeline, scope in scopes if scope]


def _scope_for(target: TargetResult, policy: Policy, sheets: Sequence[ClaimSheet]) -> Scope | None:
    """What is asked of this target alone, in whichever version."""
    unpinned = (replace(each, target=replace(each.target, version=None)) for each in policy.targets)
    entries = tuple(each for each in unpinned if selects(each.target, target))
    about = [sheet for sheet in sheets if is_about(sheet, target)]
    if policy.targets and not entries:
        return None
    if not policy.targets and sheets and not any(sheet.enabled for sheet in about):
        return None
    if not entries and any((s.profile or DEFAULT_PROFILE) != target.profile for s in about):
        entries = (RequiredTarget(Selector(target.id, target.surface, None, target.profile)),)
    # Claims whose agent is in doubt may be about this one, and stop its gate.
    about += [sheet for sheet in sheets if target.id in sheet.could_be]
    waivers = tuple(
        waiver
        for waiver in policy.waivers
        if any(selects(replace(each, version=None), target) for each in waiver.targets)
    )
    claims = [replace(sheet, version=None, version_range=None) for sheet in about]
    return Scope(replace(policy, targets=entries, waivers=waivers, infer=()), claims)


def _pin(timeline: Timeline, scope: Scope, today: date, allow_fakes: bool) -> Pin:
    newer: list[Shortfall] = []
    stable = [version for version in timeline.versions if not is_prerelease(version)]
    for version in reversed(stable or timeline.versions):
        if version in timeline.listing.withdrawn:
            newer.append(Shortfall(version, Exit.BROKEN, "deprecated or yanked"))
            continue
        release = release_at(timeline, version, scope, timeline.row_names)
        decision = decide(ChosenReleases([release], scope), today, allow_fakes=allow_fakes)
        if decision.exit is Exit.OK:
            waived = sorted({each.row for each in decision.findings if each.waived_by})
            return Pin(timeline, release.target, tuple(newer), tuple(waived))
        newer.append(Shortfall(version, decision.exit, _in_short(decision)))
    return Pin(timeline, None, tuple(newer))


def _in_short(decision: Decision) -> str:
    groups: dict[str, list[str]] = {}
    for finding in decision.findings:
        for what, row in _reasons(finding) if finding.exit is decision.exit else ():
            groups.setdefault(what, []).append(row)
    if "not drilled" in groups and not any(target.cells for target in decision.targets):
        return "not drilled"
    return "; ".join(_listed(what, rows) for what, rows in groups.items())


def _reasons(finding: GateFinding) -> Iterator[tuple[str, str]]:
    """The reasons of a finding: each in a few words, with the row that it is about."""
    target, row = finding.target, finding.row
    for outcome in finding.unjudged:
        yield "not drilled" if outcome.gap is NotJudged.NO_CELL else "not judged", outcome.column
    if target and finding.kind is FindingKind.UNMET:
        value = target.cells[row].value
        yield "not as required" if isinstance(value, dict) else f"is {describe(value)}", row
    elif row:
        words = {FindingKind.OVERCLAIM: "overclaimed", FindingKind.MISSING: "not drilled"}
        yield words.get(finding.kind, "unknown"), row
    elif not finding.unjudged:
        yield _OF_THE_WHOLE.get(finding.kind, finding.says), ""


def _listed(what: str, rows: Sequence[str]) -> str:
    names = [row for row in dict.fromkeys(rows) if row]
    if len(names) > _NAMED_ROWS:
        return f"{len(names)} rows {what.replace('is ', 'are ', 1)}"
    return f"{', '.join(names)} {what}".strip()
