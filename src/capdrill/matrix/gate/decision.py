"""The release decision, which puts the rules of the gate together.

An overclaim, an unmet requirement or drift fails the gate. What cannot be relied on, was not judged
or was not compared stops it only where it is required, and no waiver turns that into a pass. Nor
does a gate pass by having checked nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from capdrill.claims.claim import ClaimSheet
from capdrill.core.errors import Exit, suggestion
from capdrill.matrix.diff import diff
from capdrill.matrix.gate.baseline import (
    baseline_releases,
    drifted_cells,
    dropped_targets,
    not_compared,
)
from capdrill.matrix.gate.claims import (
    claim_outcomes,
    set_apart,
    undecided,
    unjudged_claims,
    wrong_claims,
)
from capdrill.matrix.gate.findings import (
    ClaimOutcome,
    Decision,
    FindingKind,
    GateFinding,
    InferredCell,
    NotJudged,
    why_not_offered,
)
from capdrill.matrix.gate.gateways import (
    DirectResults,
    blamed,
    compared_results,
    held_promises,
    judged_results,
    newer_undrilled,
    on_its_surface,
    passed_over,
)
from capdrill.matrix.gate.policy import Policy
from capdrill.matrix.gate.releases import ChosenReleases, JudgedRelease, choose
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.gate.waivers import waiver_for
from capdrill.matrix.selection import selects
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.results import Results
from capdrill.truth.vocabulary import FULL_ISOLATION


def gate(
    results: Results,
    policy: Policy,
    today: date,
    *,
    sheets: Sequence[ClaimSheet] = (),
    baseline: Results | None = None,
    allow_fakes: bool = False,
    through: str | None = None,
) -> Decision:
    """The decision on the results through a gateway, or without one on the direct results."""
    judged = judged_results(results, through)
    policy, sheets = on_its_surface(policy, sheets, judged.runs())
    chosen = choose(judged, Scope(policy, sheets, compares=baseline is not None))
    earlier = (
        [] if baseline is None else baseline_releases(compared_results(baseline, judged), chosen)
    )
    decision = decide(chosen, today, earlier, allow_fakes)
    if through is None:
        findings = [*decision.findings, *passed_over(results)]
    else:
        direct, scope = DirectResults(results), chosen.scope
        before = DirectResults(baseline or Results.of(()))
        findings = [it for each in decision.findings for it in blamed(each, direct, before, scope)]
        findings += dict.fromkeys(newer_undrilled(results, through, judged))
        for target in () if sheets else decision.targets:
            findings += held_promises(target, direct, scope)
    findings = [replace(finding, tracked=results.sparse) for finding in findings]
    return replace(decision, findings=tuple(findings), through=judged.gateways)


def decide(
    chosen: ChosenReleases,
    today: date,
    baseline: Sequence[JudgedRelease] = (),
    allow_fakes: bool = False,
) -> Decision:
    """The decision on releases that have been chosen. Findings are in the order they are shown."""
    scope, policy = chosen.scope, chosen.scope.policy
    listed = Results.of(release.target for release in chosen.releases).targets
    judged, unasked = {}, list[GateFinding]()
    for release in chosen.releases:
        if allow_fakes or not release.target.fake:
            asked, rest = scope.split(release.target)
            judged[asked.setup] = replace(release, target=asked)
            unasked += wrong_claims(rest, Verdict.OVERCLAIMED)
    targets = [judged[each.setup].target for each in listed if each.setup in judged]
    named = list(filter(scope.names, targets))
    lacking = {setup: release.lacking for setup, release in judged.items()}
    outcomes = claim_outcomes(scope.sheets, targets, policy, lacking)
    old = Results.of(release.target for release in baseline)
    drift = diff(old, Results.of(targets if scope.compares else ()))
    earlier = {pair.new.setup: pair.old for pair in drift.pairs}

    faults = [fault for target in named for fault in _faults(judged[target.setup], scope)]
    findings = [_waived(fault, policy, today) for fault in (*faults, *drifted_cells(drift))]
    excused = [*findings, *(_waived(fault, policy, today) for fault in unasked)]
    findings += _idle_waivers(policy, targets, excused, today)
    findings += _too_little(listed, chosen.shard, outcomes)
    if scope.compares and targets and not drift.cells_compared:
        findings.append(_missing("the baseline has no known cell in common with the matrix"))
    findings += _absent_targets(listed, policy)
    findings += dropped_targets(drift, scope)
    for target in filter(scope.requires, listed):
        if target.setup in judged:
            findings += _unreliable(judged[target.setup], earlier.get(target.setup), scope, today)
        else:
            says = "a fake proves the harness, not an agent. --allow-fakes accepts it"
            findings.append(GateFinding(FindingKind.FAKE, says, target))
    findings += unjudged_claims(outcomes)
    findings += not_compared(drift, scope)
    findings += (each for target in named for each in wrong_claims(target, Verdict.UNDERCLAIMED))
    findings += (note for target in named for note in _notes(target))
    findings += chosen.findings
    for fault in unasked:
        if fault.target and scope.names(fault.target):
            findings += set_apart(fault)

    inferred = (*_inferred(judged.values(), False), *_inferred(baseline, True))
    shown = targets if scope.compares else named
    counts = ((len(scope.checked(target)), scope.requires(target)) for target in shown)
    checked = tuple(count for count, is_required in counts if count or is_required)
    return Decision(tuple(shown), tuple(findings), outcomes, inferred, checked=checked)


def _faults(release: JudgedRelease, scope: Scope) -> Iterator[GateFinding]:
    """Whoever installed a version earlier has an earlier engine, so a fault with any counts."""
    yield from wrong_claims(release.target, Verdict.OVERCLAIMED)
    yield from _unmet(release.target, scope)
    for result in release.earlier_engines:
        earlier, _ = scope.split(result)
        for fault in (*wrong_claims(earlier, Verdict.OVERCLAIMED), *_unmet(earlier, scope)):
            if fault.exit is Exit.BROKEN:
                engine = f"with the earlier engine {earlier.engine or 'that was not recorded'}"
                yield replace(fault, says=", ".join(filter(None, (engine, fault.says))))


def _unmet(target: TargetResult, scope: Scope) -> Iterator[GateFinding]:
    """A required cell that is missing or has no value is left to `_unreliable`."""
    for value in scope.values(target):
        row, cell = value.row, target.cells.get(value.row)
        asks = f"the policy requires {value} ({value.source})"
        if cell and cell.value is not None:
            met, why = value.judged_on(cell)
            if not met:
                kind = FindingKind.UNKNOWN if met is None else FindingKind.UNMET
                yield GateFinding(kind, f"{asks}, but {why}", target, row)
        elif not cell and row in target.not_applicable:
            says = f"{asks}, but the row does not apply: {target.not_applicable[row]}"
            yield GateFinding(FindingKind.UNKNOWN, says, target, row)
        elif row in target.not_offered:
            says = f"{asks}, but {why_not_offered(target, row)}"
            yield GateFinding(FindingKind.UNKNOWN, says, target, row)


def _waived(fault: GateFinding, policy: Policy, today: date) -> GateFinding:
    if fault.exit is not Exit.BROKEN or fault.target is None:
        return fault
    waivers = [waiver for waiver in policy.waivers if waiver.is_for(fault.target)]
    return replace(fault, waived_by=waiver_for(waivers, fault.row, fault.target.version, today))


def _idle_waivers(
    policy: Policy, targets: Sequence[TargetResult], faults: Sequence[GateFinding], today: date
) -> Iterator[GateFinding]:
    used = {fault.waived_by for fault in faults}
    for waiver in policy.waivers:
        subject = f"{', '.join(map(str, waiver.targets))} {', '.join(waiver.names)}"
        name = f"the waiver for {subject} ({waiver.source})"
        if waiver.has_expired(today):
            says = f"{name} expired on {waiver.expires}. Its reason was: {waiver.reason}"
            yield GateFinding(FindingKind.EXPIRED_WAIVER, says)
        elif waiver in used:
            continue
        elif why := waiver.why_unused(targets):
            yield GateFinding(FindingKind.UNUSED_WAIVER, f"{name} {why}")
        else:
            yield GateFinding(
                FindingKind.NOTE, f"{name} is for a cell that this run did not observe"
            )


def _too_little(
    listed: Sequence[TargetResult], shard: tuple[int, int] | None, outcomes: Sequence[ClaimOutcome]
) -> Iterator[GateFinding]:
    """The ways in which a gate could pass by having checked nothing."""
    if shard and shard[1] > 1:
        yield _missing("this is shard {} of {}: merge the shards first".format(*shard))
    if not listed:
        yield _missing("the matrix is empty")
    about_a_cell = (each.required or each.gap in (None, NotJudged.UNKNOWN) for each in outcomes)
    if outcomes and not any(about_a_cell):
        says = "none of the claims is about a cell in the matrix"
        yield _missing(f"{says}. --suggest-policy FILE helps to map your names to capdrill's")


def _absent_targets(listed: Sequence[TargetResult], policy: Policy) -> Iterator[GateFinding]:
    for required in policy.targets:
        if not any(selects(required.target, target) for target in listed):
            labels = [target.label for target in listed]
            hint = suggestion(str(required.target), labels) if labels else ""
            yield _missing(
                f"{required.target} is required, but is not in the matrix. {hint}".strip()
            )


def _missing(says: str, target: TargetResult | None = None, row: str = "") -> GateFinding:
    return GateFinding(FindingKind.MISSING, says, target, row)


def _unreliable(
    release: JudgedRelease, old: TargetResult | None, scope: Scope, today: date
) -> Iterator[GateFinding]:
    """What is stale, missing or unknown in a required target. `old` is its pair in the baseline."""
    target = release.target
    if why := release.why_stale(scope.policy, today):
        yield GateFinding(FindingKind.STALE, why, target)
    asked = scope.asked_of(target, release.elsewhere)
    rows = scope.rows(target, {*asked, *(old.cells if old else ())})
    if not target.cells and rows.isdisjoint(release.lacking):
        says = "this version was never drilled" if release.lacking else "it has no cells"
        yield _missing(says, target)
    for row in sorted(rows):
        if row in target.cells:
            yield from _unknown_cell(target, row, old)
        elif row in target.not_offered:
            yield GateFinding(FindingKind.NOTE, why_not_offered(target, row), target, row)
        elif row not in target.not_applicable:
            yield _missing(release.lacking.get(row, "it was not drilled"), target, row)
    if not (scope.compares or scope.policy.targets or scope.policy.rows):
        for row in sorted(target.cells.keys() - rows):
            if target.cells[row].has_unknown:
                says = "it is unknown, and no claim needs it"
                yield GateFinding(FindingKind.NOTE, says, target, row)


def _unknown_cell(
    target: TargetResult, row: str, old: TargetResult | None
) -> Iterator[GateFinding]:
    cell = target.cells[row]
    before = old.cells[row].value if old and row in old.cells else None
    untried = [way for way in cell.untried if isinstance(before, list) and way in before]
    if cell.has_unknown:
        yield GateFinding(FindingKind.UNKNOWN, cell.reason or "no reason was recorded", target, row)
    elif promises := undecided(target, row, promises=True):
        yield GateFinding(FindingKind.UNKNOWN, "a claim could not be judged", target, row, promises)
    elif untried:
        says = f"{', '.join(untried)} worked in the baseline, but could not be tried"
        yield GateFinding(FindingKind.UNKNOWN, says, target, row)


def _notes(target: TargetResult) -> Iterator[GateFinding]:
    note = FindingKind.NOTE
    if target.model == "live":
        yield GateFinding(note, "it was drilled with a live model, not the scripted one", target)
    elif target.isolation not in FULL_ISOLATION:
        yield GateFinding(note, f"it was drilled with {target.isolation} isolation only", target)
    for says in target.notes:
        yield GateFinding(note, says, target)
    for row, cell in target.cells.items():
        if cell.value is not None:
            for claim in undecided(target, row, promises=False):
                yield GateFinding(note, "a claim could not be judged", target, row, (claim,))


def _inferred(releases: Iterable[JudgedRelease], in_baseline: bool) -> Iterator[InferredCell]:
    for release in releases:
        for row, grounds in release.inferred.items():
            yield InferredCell(release.target, row, grounds, in_baseline)
