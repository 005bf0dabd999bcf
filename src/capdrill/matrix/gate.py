"""The release decision.

An overclaim or drift fails the gate. What cannot be relied on, was not judged or was not compared
stops it only where it is required, and no waiver turns that into a pass. The policy's targets are
required; without any, those that the claims speak of; without claims, all.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from capdrill.claims.records import ClaimSheet
from capdrill.claims.verdicts import is_promise
from capdrill.core.errors import suggestion
from capdrill.matrix.accounts import Account, Gap, accounts
from capdrill.matrix.decision import Decision, Finding, Kind
from capdrill.matrix.diff import Diff, diff
from capdrill.matrix.judging import claims_about, speaks_of, with_claims
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.policy import Policy, selects
from capdrill.matrix.uncompared import uncompared_cells, unlike_setups
from capdrill.matrix.waivers import Waiver, waiver_for
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.vocabulary import FULL_ISOLATION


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
    scope, books = _Scope(policy, sheets), accounts(sheets, targets, policy)
    drift = diff(baseline, Matrix.of(targets)) if baseline else None
    named = [target for target in targets if scope.names(target)]
    # A policy speaks for the whole matrix, as its waivers do.
    checked = named if policy == Policy() else targets
    faults = [fault for target in checked for fault in _claims(target, Verdict.OVERCLAIMED)]
    faults = [_waived(fault, policy, today) for fault in (*faults, *_drift(drift))]
    findings = [
        *faults,
        *_waiver_findings(policy, targets, faults, today),
        *_gaps_in_the_run(matrix, targets, books, drift),
        *_absent_targets(matrix, scope, drift),
        *_unreliable_cells(matrix, targets, scope, drift, today),
        *_unjudged(books),
        *(_uncompared(drift, scope) if drift else ()),
        *(found for target in named for found in _claims(target, Verdict.UNDERCLAIMED)),
        *(note for target in named for note in _notes(target)),
    ]
    return Decision(tuple(targets if drift else checked), tuple(findings), books)


@dataclass(frozen=True)
class _Scope:
    policy: Policy
    sheets: Sequence[ClaimSheet]

    def names(self, target: TargetResult) -> bool:
        """Whether the result is about its agent."""
        by_claims = self.sheets and not self.policy.targets
        return not by_claims or any(sheet.agent == target.id for sheet in self.sheets)

    def requires(self, target: TargetResult) -> bool:
        if self.policy.targets:
            return any(selects(each.target, target) for each in self.policy.targets)
        return not self.sheets or any(speaks_of(sheet, target) for sheet in self.sheets)

    def asked_of(self, target: TargetResult) -> set[str]:
        """Of its cells, those that the question is about."""
        if self.policy.targets or not self.sheets:
            return set(target.cells)
        return {claim.row for claim in claims_about(target, self.sheets)} & target.cells.keys()

    def rows(self, target: TargetResult, seen: Collection[str]) -> set[str]:
        """The required rows, which are `seen` unless the policy lists some."""
        lists = [each.rows for each in self.policy.targets if selects(each.target, target)] or [()]
        rows = {row for rows in lists for row in rows or self.policy.rows or seen}
        return rows if self.requires(target) else set()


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
    books: Sequence[Account],
    drift: Diff | None,
) -> Iterator[Finding]:
    """The ways in which a gate could pass by having checked nothing."""
    if matrix.shard and matrix.shard[1] > 1:
        says = "this is shard {} of {}: merge the shards first".format(*matrix.shard)
        yield Finding(Kind.MISSING, says)
    if not matrix.targets:
        yield Finding(Kind.MISSING, "the matrix is empty")
    if books and not any(each.required or each.gap in (None, Gap.UNKNOWN) for each in books):
        yield Finding(Kind.MISSING, "none of the claims is about a cell in the matrix")
    if targets and drift and not drift.cells_compared:
        yield Finding(Kind.MISSING, "the baseline has no known cell in common with the matrix")


def _absent_targets(matrix: Matrix, scope: _Scope, drift: Diff | None) -> Iterator[Finding]:
    for required in scope.policy.targets:
        if not any(selects(required.target, target) for target in matrix.targets):
            labels = [target.label for target in matrix.targets]
            hint = suggestion(str(required.target), labels) if labels else ""
            says = f"{required.target} is required, but is not in the matrix. {hint}"
            yield Finding(Kind.MISSING, says.strip())
    for target in drift.only_old if drift else ():
        # A policy's own targets are dealt with above, in whichever version it asks for.
        kind = Kind.MISSING if scope.requires(target) and not scope.policy.targets else Kind.NOTE
        yield Finding(kind, "it is in the baseline, but not in the matrix", target)


def _unreliable_cells(
    matrix: Matrix, targets: Sequence[TargetResult], scope: _Scope, drift: Diff | None, today: date
) -> Iterator[Finding]:
    judged = {target.setup: target for target in targets}
    earlier = {pair.new.setup: pair.old for pair in drift.pairs} if drift else {}
    for listed in filter(scope.requires, matrix.targets):
        if not (target := judged.get(listed.setup)):
            says = "a fake proves the harness, not an agent. --allow-fakes accepts it"
            yield Finding(Kind.FAKE, says, listed)
            continue
        yield from _staleness(target, scope.policy, today)
        old = earlier.get(target.setup)
        seen = {*target.cells, *(old.cells if old else ())}
        rows = scope.rows(target, seen if drift else scope.asked_of(target))
        if not target.cells:
            yield Finding(Kind.MISSING, "it has no cells", target)
        for row in sorted(rows - (target.not_applicable.keys() - target.cells.keys())):
            yield from _doubts(target, row, old)
        if not (drift or scope.policy.targets or scope.policy.rows):
            for row in sorted(seen - rows):
                if target.cells[row].has_unknown:
                    yield Finding(Kind.NOTE, "it is unknown, and no claim needs it", target, row)


def _staleness(target: TargetResult, policy: Policy, today: date) -> Iterator[Finding]:
    if why := target.outdated(today, policy.max_age_days):
        yield Finding(Kind.STALE, f"observed on {target.observed_on}, {why}", target)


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
        if claim.verdict is Verdict.UNKNOWN and is_promise(target.rows[row], claim.value)
    )
    if cell.has_unknown:
        yield Finding(Kind.UNKNOWN, cell.reason or "no reason was recorded", target, row)
    elif promises:
        yield Finding(Kind.UNKNOWN, "a claim could not be judged", target, row, promises)
    elif untried:
        says = f"{', '.join(untried)} worked in the baseline, but could not be tried"
        yield Finding(Kind.UNKNOWN, says, target, row)


def _unjudged(books: Sequence[Account]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for each in books:
        # A cell that is unknown is a finding already.
        if each.gap and not each.has_cell:
            sheet = each.sheet
            who = each.gap is not Gap.NO_ROW and (sheet.agent, sheet.surface, sheet.version_range)
            groups[each.required, each.gap, each.why, each.wanted, who].append(each)
    for (required, gap, why, *_), group in groups.items():
        says = "capdrill has no row for these claims" if gap is Gap.NO_ROW else why
        yield Finding(Kind.UNJUDGED if required else Kind.NOTE, says, accounts=tuple(group))


def _uncompared(drift: Diff, scope: _Scope) -> Iterator[Finding]:
    def finding(required: bool, why: str, target: TargetResult, row: str = "") -> Finding:
        if required:
            return Finding(Kind.UNCOMPARED, why, target, row)
        return Finding(Kind.NOTE, f"not compared: {why}", target, row)

    for target in drift.only_new:
        yield finding(scope.requires(target), "it is not in the baseline", target)
    for pair in drift.pairs:
        target = pair.new
        required = scope.rows(target, (*target.cells, *pair.old.cells))
        for why in unlike_setups(pair):
            yield finding(scope.requires(target), why, target)
        for row, why in uncompared_cells(pair):
            yield finding(row in required, why, target, row)
        # Where it is required, a cell that is missing or unknown now is a finding already.
        for row in pair.old.cells:
            cell = target.cells.get(row)
            if row not in {*required, *target.not_applicable} and (not cell or cell.has_unknown):
                yield finding(False, "it is unknown" if cell else "it was not drilled", target, row)


def _notes(target: TargetResult) -> Iterator[Finding]:
    if target.model == "live":
        yield Finding(Kind.NOTE, "it was drilled with a live model, not the scripted one", target)
    elif target.isolation not in FULL_ISOLATION:
        yield Finding(Kind.NOTE, f"it was drilled with {target.isolation} isolation only", target)
    for note in target.notes:
        yield Finding(Kind.NOTE, note, target)
    for row, cell in target.cells.items():
        for claim in cell.claims:
            unjudged = claim.verdict is Verdict.UNKNOWN and cell.value is not None
            if unjudged and not is_promise(target.rows[row], claim.value):
                yield Finding(Kind.NOTE, "a claim could not be judged", target, row, (claim,))
