"""What a gateway changes for a gate: which results are judged, and whose a fault is.

A gate judges either the direct results or those through one gateway. The direct ones then decide
nothing. They only tell a fault of the gateway from one that the agent has by itself.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from capdrill.claims.claim import HANDSHAKE, ClaimSheet
from capdrill.claims.verdicts import is_promise, judged_on
from capdrill.core.names import Selector
from capdrill.matrix.diff import Cause, Pair, row_changes
from capdrill.matrix.gate.findings import Blame, FindingKind, GateFinding, why_not_offered
from capdrill.matrix.gate.policy import Policy
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.history import tracked
from capdrill.matrix.judged_claims import as_said, on_surface, rejudged
from capdrill.matrix.walked import Walked
from capdrill.truth.records import DrilledSetup, JudgedClaim, TargetResult, Verdict, grouped
from capdrill.truth.results import Results
from capdrill.truth.versions import newest_of

_BLAME_IF_DIRECTLY = {
    Verdict.OVERCLAIMED: Blame.AGENT,
    Verdict.CONFIRMED: Blame.GATEWAY,
    Verdict.UNDERCLAIMED: Blame.GATEWAY,
    Verdict.UNKNOWN: Blame.UNKNOWN,
}


class DirectResults:
    """The direct results of a matrix or a store, by the through results that they pair with."""

    def __init__(self, results: Results) -> None:
        direct = results.through(None).settled()
        self._by_release = {(each.setup, each.engine): each for each in direct}

    def behind(self, target: TargetResult) -> TargetResult | None:
        return self._by_release.get((target.direct_setup, target.engine))

    def claims(self, target: TargetResult, row: str) -> tuple[JudgedClaim, ...]:
        """What the files of `run --claims` said of a row. A handshake is the agent's alone."""
        direct = self.behind(target)
        held = direct.cells[row].claims if direct and row in direct.cells else ()
        return tuple(claim for claim in held if claim.source != HANDSHAKE)


def judged_results(results: Results, gateway: str | None) -> Results:
    """The results that a gate is about. Of a gateway's past, that is its newest release."""
    own = results.through(gateway)
    if gateway is None:
        return own
    if own.sparse:
        return _one_release_each(own.runs(), own, {})
    direct = DirectResults(results)
    return Results.of((_claimed(each, direct) for each in own.runs()), own.shard, path=own.path)


def _claimed(target: TargetResult, direct: DirectResults) -> TargetResult:
    cells = {
        row: replace(cell, claims=(*cell.claims, *direct.claims(target, row)))
        for row, cell in target.cells.items()
    }
    return rejudged(replace(target, cells=cells))


def compared_results(baseline: Results, judged: Results) -> Results:
    """The baseline's results through the same gateway: in the same release, else its newest."""
    if not judged.gateways:
        return baseline.through(None)
    runs = [run for run in baseline.runs() if run.is_through(judged.gateways[0].name)]
    in_use = grouped(judged.runs(), _agent)
    return _one_release_each(runs, baseline, {it: _releases(in_use[it]) for it in in_use})


def _one_release_each(
    runs: Iterable[TargetResult], source: Results, preferred: Mapping[DrilledSetup, set[str]]
) -> Results:
    kept = []
    for agent, own in grouped(runs, _agent).items():
        wanted = _releases(own) & preferred.get(agent, set()) or {newest_of(_releases(own))}
        kept += [run for run in own if run.through and run.through.version in wanted]
    return Results.of(kept, source.shard, sparse=source.sparse, path=source.path)


def _agent(run: TargetResult) -> DrilledSetup:
    return run.lineage._replace(through="")


def _releases(runs: Iterable[TargetResult]) -> set[str]:
    return {run.through.version for run in runs if run.through}


def on_its_surface(
    policy: Policy, sheets: Sequence[ClaimSheet], judged: Iterable[TargetResult]
) -> tuple[Policy, Sequence[ClaimSheet]]:
    """As for `run --through`, a bare name is the agent on the surface that the gateway drives."""
    surfaces = {target.surface for target in judged if target.through}
    if len(surfaces) != 1 or (surface := surfaces.pop()) == "acp":
        return policy, sheets

    def meant(target: Selector) -> Selector:
        return replace(target, surface=target.surface or surface)

    targets = tuple(replace(each, target=meant(each.target)) for each in policy.targets)
    waivers = tuple(replace(it, targets=tuple(map(meant, it.targets))) for it in policy.waivers)
    return replace(policy, targets=targets, waivers=waivers), on_surface(sheets, surface)


def blamed(
    finding: GateFinding, direct: DirectResults, baseline: DirectResults, scope: Scope
) -> Iterator[GateFinding]:
    """A fault through a gateway, with whose it is. Claims that differ in that come apart."""
    target, row = finding.target, finding.row
    if finding.kind is FindingKind.DRIFT:
        yield replace(finding, blame=_blame_for_drift(finding, direct, baseline))
    elif not target or finding.kind not in (FindingKind.OVERCLAIM, FindingKind.UNMET):
        yield finding
    elif not ((alone := direct.behind(target)) and row in alone.cells):
        yield replace(finding, blame=Blame.UNKNOWN)
    elif finding.kind is FindingKind.UNMET:
        yield replace(finding, blame=_blame_for_values(target, alone, row, scope))
    else:
        verdicts = [judged_on(as_said(row, claim), alone).verdict for claim in finding.claims]
        blames = [_BLAME_IF_DIRECTLY[verdict] for verdict in verdicts]
        for blame in dict.fromkeys(blames):
            own = (claim for claim, it in zip(finding.claims, blames, strict=True) if it is blame)
            yield replace(finding, claims=tuple(own), blame=blame)


def _blame_for_values(target: TargetResult, alone: TargetResult, row: str, scope: Scope) -> Blame:
    if alone.cells[row].value is None:
        return Blame.UNKNOWN
    required = (value for value in scope.values(target) if value.row == row)
    unmet = (value for value in required if value.judged_on(target.cells[row])[0] is False)
    met = {value.judged_on(alone.cells[row])[0] for value in unmet}
    return Blame.AGENT if False in met else Blame.GATEWAY if met == {True} else Blame.UNKNOWN


def _blame_for_drift(finding: GateFinding, direct: DirectResults, baseline: DirectResults) -> Blame:
    """It is the agent's if the direct results show each change too, and the gateway's if none."""
    row, through = finding.row, finding.changes[0].pair
    old, new = baseline.behind(through.old), direct.behind(through.new)
    if not (old and new and old.drilled(row) and new.drilled(row)):
        return Blame.UNKNOWN
    alone = Pair(old, new)
    cells = (each.cells[row] for each in (old, new) if row in each.cells)
    parts = {part for change in finding.changes for part in change.part}
    if alone.setup_changes(row) or any(it.has_unknown or parts & {*it.untried} for it in cells):
        return Blame.UNKNOWN
    changes = [change for change in row_changes(alone, row) if change.cause is not Cause.CLAIM]
    shared = [(each.part, each.before, each.after) for each in changes if each.is_drift]
    if all((each.part, each.before, each.after) in shared for each in finding.changes):
        return Blame.AGENT
    return Blame.UNKNOWN if changes else Blame.GATEWAY


def newer_undrilled(results: Results, gateway: str, judged: Results) -> Iterator[GateFinding]:
    """A gateway that is named without a version is the release that its registry calls `latest`."""
    timelines = tracked(results, walked=Walked.GATEWAY) if "@" not in gateway else []
    for timeline in (each for each in timelines if each.newest.is_through(gateway)):
        latest, last = timeline.listing.tags.get("latest"), timeline.newest
        own = _releases(run for run in judged.runs() if _agent(run) == _agent(last))
        if latest and latest not in own:
            says = f"{last.id} is judged through {gateway} {newest_of(own)}, and {latest} is out"
            yield GateFinding(FindingKind.MISSING, f"{says}. Track that, or name a version")


def held_promises(
    target: TargetResult, direct: DirectResults, scope: Scope
) -> Iterator[GateFinding]:
    """A row that is not offered has no cell, so the matrix has its promises on the direct one."""
    for row in sorted(scope.rows(target, target.not_offered) & target.not_offered.keys()):
        claims = direct.claims(target, row)
        if promises := tuple(it for it in claims if is_promise(target.rows[row], it.value)):
            yield GateFinding(
                FindingKind.UNKNOWN, why_not_offered(target, row), target, row, promises
            )


def passed_over(results: Results) -> Iterator[GateFinding]:
    """A gate of the direct results must not be taken for one of the gateway."""
    if names := list(dict.fromkeys(gateway.name for gateway in results.gateways)):
        says = f"the results through {', '.join(names)} were not judged: add --through {names[0]}"
        yield GateFinding(FindingKind.NOTE, says)
