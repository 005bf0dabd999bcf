"""The release decision.

An overclaim, an unmet requirement or drift fails the gate. What cannot be relied on, was not judged
or was not compared stops it only where it is required, and no waiver turns that into a pass. The
policy's targets are required; without any, those that the claims speak of; without claims, all.
`Scope.split` says which claims count.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from capdrill.claims.records import HANDSHAKE, ClaimSheet
from capdrill.claims.verdicts import is_promise
from capdrill.core.errors import Exit, suggestion
from capdrill.core.names import Selector
from capdrill.matrix.accounts import Account, Gap, accounts
from capdrill.matrix.choosing import Choice, in_matrix, in_store
from capdrill.matrix.decision import Decision, Finding, Inferred, Kind
from capdrill.matrix.diff import Diff, diff
from capdrill.matrix.doubts import doubts_about, unmet
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.policy import Policy, selects
from capdrill.matrix.release import Release
from capdrill.matrix.scope import Scope
from capdrill.matrix.sources import Source, as_baseline
from capdrill.matrix.uncompared import uncompared_cells, unlike_setups
from capdrill.matrix.waiving import waived, waiver_findings
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.vocabulary import FULL_ISOLATION


def gate(
    matrix: Source,
    policy: Policy,
    today: date,
    *,
    sheets: Sequence[ClaimSheet] = (),
    baseline: Source | None = None,
    allow_fakes: bool = False,
    never_drilled: Sequence[Selector] = (),
) -> Decision:
    scope = Scope(policy, sheets, compares=baseline is not None)
    choice = in_matrix(matrix, scope) if isinstance(matrix, Matrix) else in_store(matrix, scope)
    if not (policy.targets or sheets):  # else the targets that they name are missed by name
        says = "{} is tracked, but no release of it was drilled"
        missed = (Finding(Kind.MISSING, says.format(each)) for each in never_drilled)
        choice = replace(choice, findings=(*choice.findings, *missed))
    earlier = None
    if isinstance(baseline, Matrix):
        earlier = [Release.plain(target) for target in baseline.targets]
    elif baseline is not None:
        targets = [release.target for release in choice.releases]
        earlier = list(as_baseline(baseline, targets, choice.scope))
    return decide(choice, today, earlier, allow_fakes)


def decide(
    choice: Choice,
    today: date,
    baseline: Sequence[Release] | None = None,
    allow_fakes: bool = False,
) -> Decision:
    scope, policy, sheets = choice.scope, choice.scope.policy, choice.scope.sheets
    matrix = Matrix.of((release.target for release in choice.releases), choice.shard)
    releases, unasked = {}, list[Finding]()
    for release in choice.releases:
        if allow_fakes or release.target.kind == "real":
            asked, rest = scope.split(release.target)
            releases[asked.setup] = replace(release, target=asked)
            unasked += _claims(rest, Verdict.OVERCLAIMED)
    targets = [releases[each.setup].target for each in matrix.targets if each.setup in releases]
    lacking = {setup: release.lacking for setup, release in releases.items()}
    books, drift = accounts(sheets, targets, policy, lacking), None
    if baseline is not None:
        drift = diff(Matrix.of(release.target for release in baseline), Matrix.of(targets))
    named = [target for target in targets if scope.names(target)]
    found = [each for target in named for each in _faults(releases[target.setup], scope)]
    faults = [waived(fault, policy, today) for fault in (*found, *_drift(drift))]
    unasked = [waived(fault, policy, today) for fault in unasked]
    findings = [
        *faults,
        *waiver_findings(policy, targets, [*faults, *unasked], today),
        *_gaps_in_the_run(matrix, targets, books, drift),
        *_absent_targets(matrix, scope, drift),
        *_unreliable_cells(matrix, releases, scope, drift, today),
        *_unjudged(books),
        *(_uncompared(drift, scope) if drift else ()),
        *(found for target in named for found in _claims(target, Verdict.UNDERCLAIMED)),
        *(note for target in named for note in _notes(target)),
        *choice.findings,
        *_apart(unasked, scope),
    ]
    inferred = (*_inferred(releases.values(), False), *_inferred(baseline or (), True))
    return Decision(tuple(targets if drift else named), tuple(findings), books, inferred)


def _apart(overclaims: Iterable[Finding], scope: Scope) -> Iterator[Finding]:
    """False claims that the gate was not asked about are shown, and decide nothing."""
    for fault in overclaims:
        assert fault.target
        for claim in fault.claims if scope.names(fault.target) else ():
            if claim.source == HANDSHAKE:
                kind, says = Kind.HANDSHAKE, ""
            else:
                kind, says = Kind.NOTE, "the matrix holds a false claim that you did not ask about"
            yield Finding(kind, says, fault.target, fault.row, (claim,))


def _inferred(releases: Iterable[Release], in_baseline: bool) -> Iterator[Inferred]:
    for release in releases:
        for row, grounds in release.inferred.items():
            yield Inferred(release.target, row, grounds, in_baseline)


def _faults(release: Release, scope: Scope) -> Iterator[Finding]:
    """Whoever installed a version earlier has an earlier engine, so a fault with any counts."""
    yield from _claims(release.target, Verdict.OVERCLAIMED)
    yield from unmet(release.target, scope)
    for earlier in (scope.split(each)[0] for each in release.earlier_engines):
        for fault in (*_claims(earlier, Verdict.OVERCLAIMED), *unmet(earlier, scope)):
            if fault.exit is Exit.BROKEN:
                engine = f"with the earlier engine {earlier.engine or 'that was not recorded'}"
                yield replace(fault, says=", ".join(filter(None, (engine, fault.says))))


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


def _absent_targets(matrix: Matrix, scope: Scope, drift: Diff | None) -> Iterator[Finding]:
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
    matrix: Matrix,
    judged: Mapping[tuple[str, ...], Release],
    scope: Scope,
    drift: Diff | None,
    today: date,
) -> Iterator[Finding]:
    earlier = {pair.new.setup: pair.old for pair in drift.pairs} if drift else {}
    for listed in filter(scope.requires, matrix.targets):
        if release := judged.get(listed.setup):
            yield from doubts_about(release, earlier.get(listed.setup), scope, today)
        else:
            says = "a fake proves the harness, not an agent. --allow-fakes accepts it"
            yield Finding(Kind.FAKE, says, listed)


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


def _uncompared(drift: Diff, scope: Scope) -> Iterator[Finding]:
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
