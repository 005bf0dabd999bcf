"""What a gate makes of a baseline: any drift fails it, in a required target or not.

What could not be compared keeps it from passing where it is required, and is a note elsewhere.
"""

from collections import defaultdict
from collections.abc import Iterator

from capdrill.matrix.diff import Diff, Pair, counterparts
from capdrill.matrix.gate.findings import FindingKind, GateFinding
from capdrill.matrix.gate.releases import ChosenReleases, JudgedRelease, completed
from capdrill.matrix.gate.scope import Scope
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.results import Results
from capdrill.truth.rows import Grid, describe
from capdrill.truth.vocabulary import FULL_ISOLATION


def baseline_releases(baseline: Results, chosen: ChosenReleases) -> list[JudgedRelease]:
    """What the chosen releases are compared with. A past is inferred from as the policy allows."""
    if not baseline.sparse:
        return list(map(JudgedRelease.as_drilled, baseline.targets))
    scope, targets = chosen.scope, [release.target for release in chosen.releases]
    found = []
    for lineage in baseline.lineages():
        own = [
            completed(
                lineage, pair.old, scope.rows(pair.new, lineage.row_names), scope.policy.infer
            )
            for pair in counterparts(lineage, targets)
        ]
        found += own or [JudgedRelease.as_drilled(lineage.newest)]
    return found


def drifted_cells(found: Diff) -> Iterator[GateFinding]:
    by_cell = defaultdict(list)
    for change in found.changes:
        if change.is_drift:
            by_cell[change.pair.new.setup, change.row].append(change)
    for (_, row), changes in by_cell.items():
        target = changes[0].pair.new
        yield GateFinding(FindingKind.DRIFT, target=target, row=row, changes=tuple(changes))


def dropped_targets(found: Diff, scope: Scope) -> Iterator[GateFinding]:
    for target in found.only_old:
        # A policy's own targets are missed by name, in whichever version it asks for.
        missed = scope.requires(target) and not scope.policy.targets
        kind = FindingKind.MISSING if missed else FindingKind.NOTE
        yield GateFinding(kind, "it is in the baseline, but not in the matrix", target)


def not_compared(found: Diff, scope: Scope) -> Iterator[GateFinding]:
    for target in found.only_new:
        yield _finding(scope.requires(target), "it is not in the baseline", target)
    for pair in found.pairs:
        target = pair.new
        required = scope.rows(target, (*target.cells, *pair.old.cells))
        for why in _unlike_setups(pair):
            yield _finding(scope.requires(target), why, target)
        for row, why in _open_in_baseline(pair):
            yield _finding(row in required, why, target, row)
        # Where it is required, a cell that is missing or unknown now is a finding already.
        for row in pair.old.cells:
            cell = target.cells.get(row)
            if row not in required and (cell.has_unknown if cell else not target.drilled(row)):
                yield _finding(
                    False, "it is unknown" if cell else "it was not drilled", target, row
                )


def _finding(required: bool, why: str, target: TargetResult, row: str = "") -> GateFinding:
    if required:
        return GateFinding(FindingKind.UNCOMPARED, why, target, row)
    return GateFinding(FindingKind.NOTE, f"not compared: {why}", target, row)


def _unlike_setups(pair: Pair) -> Iterator[str]:
    """With these, equal values do not show that nothing has changed."""
    old, new = pair.old, pair.new
    if old.isolation in FULL_ISOLATION and new.isolation not in FULL_ISOLATION:
        yield f"its isolation is {new.isolation}, weaker than the baseline's {old.isolation}"
    if old.model != new.model:
        yield f"its model is {new.model}, and the baseline's is {old.model}"


def _open_in_baseline(pair: Pair) -> Iterator[tuple[str, str]]:
    """Each known cell that the baseline leaves wholly or partly open, with the reason."""
    for row, cell in pair.new.cells.items():
        before = pair.old.cells.get(row)
        if cell.value is None or (before is None and pair.old.drilled(row)):
            continue
        if before is None:
            yield row, "the baseline has no such cell"
        elif before.value is None:
            yield row, "it is unknown in the baseline"
        elif why := "; ".join(_parts(before, cell)):
            yield row, why


def _parts(old: Cell, new: Cell) -> Iterator[str]:
    if isinstance(old.value, list) and isinstance(new.value, list):
        if ways := sorted({*new.value} - {*old.value} & {*old.untried}):
            yield f"{describe(ways)} could not be tried in the baseline"
    elif isinstance(old.value, dict) and isinstance(new.value, dict):
        modes = old.value.keys() & new.value.keys()  # a mode that came or went is drift
        was, now = _outcomes(old.value, modes), _outcomes(new.value, modes)
        if untried := was.keys() - now.keys():
            yield f"{len(untried)} of the baseline's {len(was)} commands were not tried"
        if unmatched := [key for key, outcome in now.items() if outcome and not was.get(key)]:
            yield f"{len(unmatched)} of its {len(now)} commands have no outcome in the baseline"


def _outcomes(grid: Grid, modes: set[str]) -> dict[tuple[str, str], str | None]:
    return {(mode, command): got for mode in modes for command, got in grid[mode].items()}
