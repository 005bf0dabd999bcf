"""The release decision.

An overclaim or drift fails the gate wherever it is. A cell that cannot be relied on stops it only
where the policy requires that cell, and no waiver turns such a cell into a pass.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from enum import StrEnum

from capdrill.core.claims import ClaimSheet, JudgedClaim, Verdict
from capdrill.core.errors import Exit, suggestion
from capdrill.core.names import Selector
from capdrill.judges.verdicts import is_promise
from capdrill.results.diff import Change, Diff, diff
from capdrill.results.judging import is_about, with_claims
from capdrill.results.matrix import Matrix, TargetResult
from capdrill.results.policy import Policy, selects
from capdrill.results.waivers import Waiver, waiver_for
from capdrill.targets.catalog import built_in_names


class Kind(StrEnum):
    OVERCLAIM = "overclaim"
    DRIFT = "drift"
    EXPIRED_WAIVER = "expired_waiver"
    UNKNOWN = "unknown"
    MISSING = "missing"
    STALE = "stale"
    FAKE = "fake"
    UNDERCLAIM = "underclaim"
    UNUSED_WAIVER = "unused_waiver"
    NOTE = "note"


_BROKEN = (Kind.OVERCLAIM, Kind.DRIFT, Kind.EXPIRED_WAIVER)
_UNKNOWN = (Kind.UNKNOWN, Kind.MISSING, Kind.STALE, Kind.FAKE)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    says: str = ""
    target: TargetResult | None = None
    row: str = ""
    claims: tuple[JudgedClaim, ...] = ()
    changes: tuple[Change, ...] = ()
    waived_by: Waiver | None = None

    @property
    def exit(self) -> Exit:
        if self.kind in _BROKEN and not self.waived_by:
            return Exit.BROKEN
        return Exit.UNKNOWN if self.kind in _UNKNOWN else Exit.OK


@dataclass(frozen=True)
class Decision:
    # The targets that were judged, with their claims.
    targets: tuple[TargetResult, ...]
    findings: tuple[Finding, ...]

    @property
    def exit(self) -> Exit:
        """A fault that is certain outranks a doubt."""
        exits = {finding.exit for finding in self.findings}
        return next((code for code in (Exit.BROKEN, Exit.UNKNOWN) if code in exits), Exit.OK)


def gate(
    matrix: Matrix,
    policy: Policy,
    today: date,
    *,
    sheets: Sequence[ClaimSheet] = (),
    baseline: Matrix | None = None,
    allow_fakes: bool = False,
) -> Decision:
    targets = [target for target in matrix.targets if allow_fakes or target.kind == "real"]
    if sheets:
        targets = [with_claims(target, sheets) for target in targets]
    drift = diff(baseline, Matrix.of(targets)) if baseline else None
    faults = [fault for target in targets for fault in _claims(target, Verdict.OVERCLAIMED)]
    faults = [_waived(fault, policy, today) for fault in (*faults, *_drift(drift))]
    findings = [
        *faults,
        *_waiver_findings(policy, targets, faults, today),
        *_gaps_in_the_run(matrix, targets, sheets, drift),
        *_absent_targets(matrix, policy, drift),
        *_unreliable_cells(matrix, targets, policy, drift, today),
        *(found for target in targets for found in _claims(target, Verdict.UNDERCLAIMED)),
        *_notes(targets, sheets, drift),
    ]
    return Decision(tuple(targets), tuple(findings))


def _claims(target: TargetResult, verdict: Verdict) -> Iterator[Finding]:
    kind = Kind.OVERCLAIM if verdict is Verdict.OVERCLAIMED else Kind.UNDERCLAIM
    for row, cell in target.cells.items():
        if claims := tuple(claim for claim in cell.claims if claim.verdict is verdict):
            yield Finding(kind, target=target, row=row, claims=claims)


def _drift(drift: Diff | None) -> Iterator[Finding]:
    by_cell = defaultdict(list)
    for change in drift.changes if drift else ():
        if change.is_drift:
            by_cell[change.pair.new.setup, change.row].append(change)
    for (_, row), changes in by_cell.items():
        yield Finding(Kind.DRIFT, target=changes[0].pair.new, row=row, changes=tuple(changes))


def _waived(fault: Finding, policy: Policy, today: date) -> Finding:
    assert fault.target
    waivers = [waiver for waiver in policy.waivers if _is_for(waiver, fault.target)]
    return replace(fault, waived_by=waiver_for(waivers, fault.row, fault.target.version, today))


def _is_for(waiver: Waiver, target: TargetResult) -> bool:
    return any(selects(selector, target) for selector in waiver.targets)


def _waiver_findings(
    policy: Policy, targets: Sequence[TargetResult], faults: Sequence[Finding], today: date
) -> Iterator[Finding]:
    used = {fault.waived_by for fault in faults}
    for waiver in policy.waivers:
        subject = f"{', '.join(map(str, waiver.targets))} {', '.join(waiver.names)}"
        name = f"the waiver for {subject} ({waiver.source})"
        if waiver.has_expired(today):
            says = f"{name} expired on {waiver.expires}. Its reason was: {waiver.reason}"
            yield Finding(Kind.EXPIRED_WAIVER, says)
        elif waiver not in used:
            own = [target for target in targets if _is_for(waiver, target)]
            cells = [target.cells.get(row) for target in own for row in waiver.names]
            if not cells or not all(cell and not cell.has_unknown for cell in cells):
                yield Finding(Kind.NOTE, f"{name} is for a cell that this run did not observe")
            elif any(waiver.spans(target.version) for target in own):
                yield Finding(Kind.UNUSED_WAIVER, f"{name} is no longer needed")
            else:
                says = f"{name} is for versions {waiver.versions}, not {own[0].version}"
                yield Finding(Kind.UNUSED_WAIVER, says)


def _gaps_in_the_run(
    matrix: Matrix,
    targets: Sequence[TargetResult],
    sheets: Sequence[ClaimSheet],
    drift: Diff | None,
) -> Iterator[Finding]:
    """The ways in which a gate could pass by having checked nothing."""
    if matrix.shard and matrix.shard[1] > 1:
        says = "this is shard {} of {}: merge the shards first".format(*matrix.shard)
        yield Finding(Kind.MISSING, says)
    if not matrix.targets:
        yield Finding(Kind.MISSING, "the matrix is empty")
    about = ((sheet, target) for target in targets for sheet in sheets if is_about(sheet, target))
    if targets and sheets and not any(c.row in t.cells for s, t in about for c in s.claims):
        yield Finding(Kind.MISSING, "none of the claims is about a cell in the matrix")
    claimed, drilled = {sheet.agent for sheet in sheets}, {target.id for target in targets}
    for name in sorted(claimed - drilled - set(built_in_names() if sheets else ())):
        if meant := get_close_matches(name, drilled - claimed, n=1, cutoff=0.8):
            says = f"the claims name {name!r}, which was not drilled. Did you mean {meant[0]!r}?"
            yield Finding(Kind.MISSING, says)
    if targets and drift and not drift.cells_compared:
        yield Finding(Kind.MISSING, "the baseline has no known cell in common with the matrix")


def _absent_targets(matrix: Matrix, policy: Policy, drift: Diff | None) -> Iterator[Finding]:
    for required in policy.targets:
        if not any(selects(required.target, target) for target in matrix.targets):
            labels = [target.label for target in matrix.targets]
            hint = suggestion(str(required.target), labels) if labels else ""
            says = f"{required.target} is required, but is not in the matrix. {hint}"
            yield Finding(Kind.MISSING, says.strip())
    if drift and not policy.targets:
        for target in drift.only_old:
            yield Finding(Kind.MISSING, "it is in the baseline, but not in the matrix", target)


def _unreliable_cells(
    matrix: Matrix, targets: Sequence[TargetResult], policy: Policy, drift: Diff | None, today: date
) -> Iterator[Finding]:
    judged = {target.setup: target for target in targets}
    earlier = {pair.new.setup: pair.old for pair in drift.pairs} if drift else {}
    for listed in matrix.targets:
        requirements = [each for each in policy.targets if selects(each.target, listed)]
        if policy.targets and not requirements:
            continue
        if not (target := judged.get(listed.setup)):
            says = "a fake proves the harness, not an agent. --allow-fakes accepts it"
            yield Finding(Kind.FAKE, says, listed)
            continue
        yield from _staleness(target, policy, today)
        old = earlier.get(target.setup)
        seen = (*target.cells, *(old.cells if old else ()))
        lists = [each.rows for each in requirements] or [()]
        rows = {row for rows in lists for row in rows or policy.rows or seen}
        if not target.cells:
            yield Finding(Kind.MISSING, "it has no cells", target)
        for row in sorted(rows - (target.not_applicable.keys() - target.cells.keys())):
            yield from _doubts(target, row, old)


def _staleness(target: TargetResult, policy: Policy, today: date) -> Iterator[Finding]:
    age = (today - date.fromisoformat(target.observed_on)).days
    if age > policy.max_age_days:
        says = f"observed on {target.observed_on}, more than {policy.max_age_days} days ago"
        yield Finding(Kind.STALE, says, target)
    elif age < -1:  # one day ahead is another time zone
        yield Finding(Kind.STALE, f"observed on {target.observed_on}, in the future", target)


def _doubts(target: TargetResult, row: str, old: TargetResult | None) -> Iterator[Finding]:
    cell = target.cells.get(row)
    if cell is None:
        yield Finding(Kind.MISSING, "it was not drilled", target, row)
        return
    before = old.cells[row].value if old and row in old.cells else None
    untried = [way for way in cell.untried if isinstance(before, list) and way in before]
    promises = tuple(
        claim
        for claim in cell.claims
        if claim.verdict is Verdict.UNKNOWN and is_promise(row, claim.value)
    )
    if cell.has_unknown:
        yield Finding(Kind.UNKNOWN, cell.reason or "no reason was recorded", target, row)
    elif promises:
        yield Finding(Kind.UNKNOWN, "a claim could not be judged", target, row, promises)
    elif untried:
        says = f"{', '.join(untried)} worked in the baseline, but could not be tried"
        yield Finding(Kind.UNKNOWN, says, target, row)


def _notes(
    targets: Sequence[TargetResult], sheets: Sequence[ClaimSheet], drift: Diff | None
) -> Iterator[Finding]:
    for target in drift.only_new if drift else ():
        yield Finding(Kind.NOTE, "it is not in the baseline", target)
    for target in targets:
        for note in target.notes:
            yield Finding(Kind.NOTE, note, target)
        for row, cell in target.cells.items():
            for claim in cell.claims:
                unjudged = claim.verdict is Verdict.UNKNOWN and cell.value is not None
                if unjudged and not is_promise(row, claim.value):
                    yield Finding(Kind.NOTE, "a claim could not be judged", target, row, (claim,))
        claimed = {c.row for sheet in sheets if is_about(sheet, target) for c in sheet.claims}
        for row in sorted(claimed - set(target.cells)):
            yield Finding(Kind.NOTE, "claimed, but the matrix has no cell to judge by", target, row)
    unused = (sheet for sheet in sheets if not any(is_about(sheet, each) for each in targets))
    if absent := {str(Selector(s.agent, s.surface, profile=s.profile)) for s in unused}:
        yield Finding(
            Kind.NOTE, f"claims not judged, for lack of a run: {', '.join(sorted(absent))}"
        )
