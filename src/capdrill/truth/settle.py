"""What several runs of one version, with one engine, come to.

For each row, the target file and the drill of the latest run replace earlier ones. All the runs
that had those must agree, whatever their day.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from capdrill.truth.agreement import OBSERVED_AND_ABSENT, merged_cell
from capdrill.truth.coherence import without_contradictions
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import weakest_isolation


def settled(runs: Iterable[TargetResult]) -> list[TargetResult]:
    """One result for each setup and engine, in the order in which they came out."""
    results = [_as_one(group) for group in by_release(runs).values()]
    return sorted(results, key=release_order)


def by_release(runs: Iterable[TargetResult]) -> dict[tuple[object, ...], list[TargetResult]]:
    groups: dict[tuple[object, ...], list[TargetResult]] = defaultdict(list)
    for run in runs:
        groups[run.setup, run.engine].append(run)
    return dict(groups)


def release_order(result: TargetResult) -> tuple[object, ...]:
    engine = order((result.engine or "").rpartition(" ")[2])
    return result.id, result.surface, order(result.version), engine, result.setup


def runs_behind(runs: Sequence[TargetResult], row: str) -> list[TargetResult]:
    """Of the runs of one release, those that count for a row."""
    seen = [run for run in runs if run.drilled(row)]
    last = max(((run.observed_on, run.observed_at) for run in seen), default=None)
    latest = [run for run in seen if (run.observed_on, run.observed_at) == last]
    recipes, drills = {run.recipe for run in latest}, {drill_of(run, row) for run in latest}
    return [run for run in seen if run.recipe in recipes and drill_of(run, row) in drills]


def drill_of(run: TargetResult, row: str) -> str:
    return run.cells[row].drill if row in run.cells else run.absent_by.get(row, "")


def _as_one(runs: Sequence[TargetResult]) -> TargetResult:
    if len(runs) == 1:
        return runs[0]
    names = sorted({row for run in runs for row in (*run.cells, *run.not_applicable)})
    behind = {row: runs_behind(runs, row) for row in names}
    cells, absent = {}, {}
    for row, counted in behind.items():
        seen = [run.cells[row] for run in counted if row in run.cells]
        whys = [run.not_applicable[row] for run in counted if row not in run.cells]
        if whys and not any(cell.value is not None or cell.disputed for cell in seen):
            absent[row] = min(whys)
        else:
            cells[row] = merged_cell(seen, OBSERVED_AND_ABSENT if whys else "")
    used = [run for counted in behind.values() for run in counted] or runs
    latest = max(used, key=lambda run: (run.observed_on, run.observed_at, run.recipe))
    days = {
        row: (max(run.observed_on for run in counted), max(run.as_of for run in counted))
        for row, counted in behind.items()
    }
    # The row that was seen longest ago, and the weakest isolation, speak for the whole.
    whole = replace(
        latest,
        cells=cells,
        not_applicable=absent,
        absent_by={},
        observed_on=min((day for day, _ in days.values()), default=latest.observed_on),
        as_of=min((day for _, day in days.values()), default=""),
        row_days=days,
        isolation=weakest_isolation(run.isolation for run in used),
        resumes=min((run.resumes for run in used if run.resumes), default=None),
        notes=tuple(sorted({note for run in used for note in run.notes})),
    )
    return without_contradictions(whole)
