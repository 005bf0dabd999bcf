"""Matrices and stores read as one: the latest word on each row of each agent, and its past."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from capdrill.matrix.file import load_matrix, matrix_path
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.spans import Span, Timeline, load_timelines
from capdrill.matrix.store import open_store
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.settle import release_order
from capdrill.truth.store import is_store
from capdrill.truth.versions import order


@dataclass(frozen=True)
class Found:
    result: TargetResult
    # What its cells' evidence is relative to.
    folder: Path
    # The store's runs that it was settled from. None if it is a matrix's.
    stored: Timeline | None = None


@dataclass(frozen=True, kw_only=True)
class History(Timeline):
    """A store settles the runs of one release. Matrices are kept apart, so that days can differ."""

    # Oldest first.
    found: tuple[Found, ...]

    @classmethod
    def of(cls, found: Sequence[Found]) -> "History":
        """On one day, the later of `found` counts as the newer."""
        stores = {id(each.stored): each.stored for each in found if each.stored}.values()

        def age(each: Found) -> tuple[object, ...]:
            # A store drills old engines late, so its days do not tell the order of engines.
            engine, version = release_order(each.result) if stores else (), each.result.version
            return order(version), version, engine, each.result.observed_on

        ordered = tuple(sorted(found, key=age))
        releases = {version: day for store in stores for version, day in store.releases.items()}
        return cls(tuple(each.result for each in ordered), releases, found=ordered)

    @cached_property
    def results(self) -> list[TargetResult]:
        return list(self.runs)

    @property
    def head(self) -> TargetResult:
        return self.runs[-1]

    @cached_property
    def newest(self) -> dict[str, TargetResult]:
        """For each row, the newest result in which it was drilled."""
        sources: dict[str, Found] = {}
        for each in reversed(self.found):
            for row in (*each.result.cells, *each.result.not_applicable):
                later = sources.setdefault(row, each)
                # Of two that say the same, a matrix's has the claims of the user's files.
                if later.stored and not each.stored and _same(later.result, each.result, row):
                    sources[row] = each
        return {row: each.result for row, each in sources.items()}

    @cached_property
    def current(self) -> list[TargetResult]:
        """The results that give those rows, each with no other cell."""
        sources = {id(result): result for result in self.newest.values()}
        return [
            replace(it, cells={r: c for r, c in it.cells.items() if self.newest[r] is it})
            for it in sources.values()
        ] or [self.head]

    @cached_property
    def companions(self) -> list[TargetResult]:
        """Older versions that one run drilled beside the newest, so somebody asked about them."""
        given = [each for each in self.found if not each.stored]
        beside = (each.result for each in given[:-1] if each.folder is given[-1].folder)
        return [self.superseded(result) for result in beside]

    def superseded(self, result: TargetResult) -> TargetResult:
        """With only the cells that a newer version has replaced."""
        rows = (row for row in result.cells if self.newest[row].version != result.version)
        return replace(result, cells={row: result.cells[row] for row in rows})

    def place_of(self, result: TargetResult, row: str) -> int:
        """Its index in `found`, also of a copy that has fewer cells."""
        cell = result.cells[row]
        alike = self._places[result.version, result.engine]
        return next(
            n
            for n in reversed(alike)
            if self.runs[n].cells.get(row) is cell
            and self.runs[n].observed_on == result.observed_on
        )

    def times_seen(self, result: TargetResult, row: str) -> int:
        """A store may hold the very run that a matrix holds, so their counts are not added."""
        release = (self.found[n] for n in self._places[result.version, result.engine])
        agreeing = [each for each in release if _same(each.result, result, row)]
        days = {each.result.observed_on for each in agreeing if not each.stored}
        stored = (each.stored.times_seen(each.result, row) for each in agreeing if each.stored)
        return max([len(days), *stored])

    @cached_property
    def _places(self) -> dict[tuple[str, str | None], list[int]]:
        places = defaultdict(list)
        for n, result in enumerate(self.runs):
            places[result.version, result.engine].append(n)
        return places


@dataclass(frozen=True)
class Runs:
    histories: tuple[History, ...]
    shard: tuple[int, int] | None = None

    @cached_property
    def totals(self) -> Matrix:
        """For counting only, since a target's cells here may be of several versions."""
        return Matrix.of(
            (
                replace(each.head, cells={r: c for it in each.current for r, c in it.cells.items()})
                for each in self.histories
            ),
            self.shard,
        )

    @property
    def current(self) -> list[TargetResult]:
        return [result for each in self.histories for result in each.current]


def load_runs(paths: Sequence[Path]) -> Runs:
    groups: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    shard = None
    for path in paths:
        folder = matrix_path(path).parent
        if is_store(path):
            for each in _stored(path, folder):
                groups[each.result.lineage].append(each)
            continue
        matrix = load_matrix(path)
        shard = matrix.shard if len(paths) == 1 else None
        for target in matrix.targets:
            group = groups[target.lineage]
            group.append(Found(_sharing(target, group[-1].result) if group else target, folder))
    return Runs(tuple(History.of(group) for _, group in sorted(groups.items())), shard)


def _stored(path: Path, folder: Path) -> Iterator[Found]:
    """An agent at a time, so that only one's runs are held in full."""
    for agent in open_store(path).agents:
        for whole in load_timelines(path, agent):
            runs = accumulate(whole.runs, lambda before, run: _sharing(run, before))
            timeline = replace(whole, runs=tuple(runs))
            yield from (Found(result, folder, timeline) for result in timeline.results)


def _same(one: TargetResult, other: TargetResult, row: str) -> bool:
    if (one.version, one.engine) != (other.version, other.engine) or not one.drilled(row):
        return False
    first, second = Span(row, (one,)), Span(row, (other,))
    return other.drilled(row) and (first.applies, first.value) == (second.applies, second.value)


def _sharing(target: TargetResult, before: TargetResult) -> TargetResult:
    """Most of a night's run is as the night before, and a year of copies would fill the memory."""
    cells = {row: _shared(cell, before.cells.get(row)) for row, cell in target.cells.items()}
    rows = before.rows if before.rows == target.rows else target.rows
    return replace(target, cells=cells, rows=rows)


def _shared(cell: Cell, before: Cell | None) -> Cell:
    if before is None or before.value != cell.value:
        return cell
    if before == cell:
        return before
    moved = replace(before, evidence=cell.evidence)
    return moved if moved == cell else cell
