"""Several matrices and stores, read as one for a report. A `History` is one setup in them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from capdrill.matrix.history import Span, Timeline, tracked
from capdrill.matrix.store_lists import StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.folding import release_order
from capdrill.truth.records import Cell, DrilledSetup, TargetResult
from capdrill.truth.results import Results
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import UNKNOWN_VERSION


@dataclass(frozen=True)
class SourcedResult:
    """A result, and where it came from."""

    result: TargetResult
    # What its cells' evidence is relative to.
    folder: Path
    # The tracked runs that it was settled from, if it was.
    stored: Timeline | None = None


class History(Timeline):
    """One setup in several sources. Their results are kept apart, so that days can differ."""

    def __init__(self, found: Sequence[SourcedResult], walked: Walked = Walked.AGENT) -> None:
        """On one day, the later of `found` counts as the newer."""
        stores = dict.fromkeys(each.stored for each in found if each.stored)

        def age(each: SourcedResult) -> tuple[object, ...]:
            # A store drills old engines late, so its days do not tell the order of engines.
            version = walked.version(each.result)
            engine = release_order(each.result) if stores else ()
            return order(version), version, engine, each.result.observed_on

        # Oldest first.
        self.found = tuple(sorted(found, key=age))
        results = [each.result for each in self.found]
        lists = [store.releases for store in stores]
        if walked is Walked.GATEWAY:
            folders = dict.fromkeys(each.folder for each in found if each.stored)
            lists = [StoreLists.of(folder, results[0], walked).releases() for folder in folders]
        releases = {version: day for days in lists for version, day in days.items()}
        super().__init__(results, releases, results=results, walked=walked)

    @property
    def head(self) -> TargetResult:
        return self.runs[-1]

    @cached_property
    def sources(self) -> dict[str, TargetResult]:
        """For each row, the newest result in which it was drilled."""
        sources: dict[str, SourcedResult] = {}
        for each in reversed(self.found):
            for row in (*each.result.cells, *each.result.not_applicable, *each.result.not_offered):
                later = sources.setdefault(row, each)
                # Of two that say the same, a matrix's has the claims of the user's files.
                if later.stored and not each.stored and _same(later.result, each.result, row):
                    sources[row] = each
        return {row: each.result for row, each in sources.items()}

    @cached_property
    def current(self) -> list[TargetResult]:
        """The results that give those rows, each with no other cell."""
        sources = {id(result): result for result in self.sources.values()}
        return [
            replace(it, cells={r: c for r, c in it.cells.items() if self.sources[r] is it})
            for it in sources.values()
        ] or [self.head]

    @cached_property
    def companions(self) -> list[TargetResult]:
        """Older versions that one run drilled beside the newest, so somebody asked about them."""
        given = [each for each in self.found if not each.stored]
        beside = (each.result for each in given[:-1] if each.folder is given[-1].folder)
        return [self.superseded(result) for result in beside]

    @property
    def earlier(self) -> list[TargetResult]:
        """Each version that a matrix gave, with the cells that a newer version has replaced."""
        given = {
            self.version_of(each.result): each.result for each in self.found if not each.stored
        }
        return list(map(self.superseded, given.values()))

    def superseded(self, result: TargetResult) -> TargetResult:
        """The result with only the cells that a newer version has replaced."""
        rows = (row for row in result.cells if self.sources[row].setup != result.setup)
        return replace(result, cells={row: result.cells[row] for row in rows})

    def place_of(self, result: TargetResult, row: str) -> int:
        """A result's index in `found`, also of a copy that has fewer cells."""
        cell = result.cells[row]
        alike = self._places[result.setup, result.engine]
        return next(
            n
            for n in reversed(alike)
            if self.runs[n].cells.get(row) is cell
            and self.runs[n].observed_on == result.observed_on
        )

    def times_seen(self, result: TargetResult, row: str) -> int:
        """A store may hold the very run that a matrix holds, so their counts are not added."""
        release = (self.found[n] for n in self._places[result.setup, result.engine])
        agreeing = [each for each in release if _same(each.result, result, row)]
        days = {each.result.observed_on for each in agreeing if not each.stored}
        stored = (each.stored.times_seen(each.result, row) for each in agreeing if each.stored)
        return max([len(days), *stored])

    @cached_property
    def _places(self) -> dict[tuple[DrilledSetup, str | None], list[int]]:
        places = defaultdict(list)
        for n, result in enumerate(self.runs):
            places[result.setup, result.engine].append(n)
        return places


@dataclass(frozen=True)
class Runs:
    """Several sources of results read as one: the latest word on each row, and its past."""

    histories: tuple[History, ...]
    shard: tuple[int, int] | None = None

    @classmethod
    def of(cls, sources: Iterable[Results]) -> "Runs":
        groups: dict[tuple[str, ...], list[SourcedResult]] = defaultdict(list)
        shards = []
        for results in sources:
            shards.append(results.shard)
            for each in _found_in(results):
                group = groups[each.result.lineage]
                if group and not each.stored:
                    each = replace(each, result=_sharing(each.result, group[-1].result))
                group.append(each)
        histories = _with_gateways([History(group) for _, group in sorted(groups.items())])
        return cls(histories, shards[0] if len(shards) == 1 else None)

    @cached_property
    def totals(self) -> Results:
        """The newest cells, for counting only: a target's may be of several versions."""
        return Results.of(
            (
                replace(each.head, cells={r: c for it in each.current for r, c in it.cells.items()})
                for each in self.histories
            ),
            self.shard,
        )

    @property
    def current(self) -> list[TargetResult]:
        return [result for each in self.histories for result in each.current]


def _with_gateways(histories: Sequence[History]) -> tuple[History, ...]:
    """A gateway's stored releases before one release of an agent become one history."""
    # A working copy has no place among the releases.
    through = ((history, history.head.through) for history in histories)
    versioned = [it for it, gateway in through if gateway and gateway.version != UNKNOWN_VERSION]
    series = defaultdict(list)
    for each in (it for history in versioned for it in history.found):
        series[Walked.GATEWAY.fixed(each.result)].append(each)
    found = {}
    for history in histories:
        fixed, *others = {Walked.GATEWAY.fixed(result) for result in history.results}
        releases = {each.result.through for each in series[fixed] if each.stored}
        if others or len(releases) < 2 or history not in versioned:
            found[history.head.lineage, ""] = history
        elif fixed not in found:
            found[fixed] = History(series[fixed], Walked.GATEWAY)
    return tuple(found.values())


def _found_in(results: Results) -> Iterator[SourcedResult]:
    folder = Path(results.folder)
    if not results.sparse:
        yield from (SourcedResult(target, folder) for target in results.targets)
        return
    for agent in results.agents:
        # Opened again for each agent, so that only one's runs are held in full.
        source = results if results.store is None else Results.open(results.path)
        for whole in tracked(source, agent):
            runs = accumulate(whole.runs, lambda before, run: _sharing(run, before))
            timeline = Timeline(tuple(runs), whole.releases)
            yield from (SourcedResult(result, folder, timeline) for result in timeline.results)


def _same(one: TargetResult, other: TargetResult, row: str) -> bool:
    if (one.setup, one.engine) != (other.setup, other.engine) or not one.drilled(row):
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
