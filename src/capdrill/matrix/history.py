"""What results show over the versions: spans of one value, and the changes between them.

A span is a series of drilled versions that agree. It says nothing of the versions between them,
in which a fault may have come and gone. A version that was drilled with no result ends a span.

A `Timeline` is one setup in one source. A `History` is one setup in several, read as one. The
versions of either are those of the agent or those of its gateway, while the other stays fixed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path

from capdrill.core.jsondata import Json, dig
from capdrill.matrix.diff import NOT_APPLICABLE, NOT_OFFERED, Change, Pair, Rank, row_changes
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.folding import release_order, settled
from capdrill.truth.lineage import Lineage
from capdrill.truth.records import Cell, DrilledSetup, TargetResult, grouped, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import Row, Value
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import UNKNOWN_VERSION

# How often each side of a change is drilled before the change is believed.
REPEATS = 2


@dataclass(frozen=True)
class Span:
    row: str
    # Oldest first. A version that had several engines is here once for each.
    results: tuple[TargetResult, ...]
    walked: Walked = Walked.AGENT

    @property
    def applies(self) -> bool:
        return self.row in self.results[0].cells

    @property
    def value(self) -> Value | None:
        return self.results[0].cells[self.row].value if self.applies else None

    @property
    def unknown(self) -> bool:
        return self.applies and self.value is None

    @property
    def drilled(self) -> list[str]:
        return list(dict.fromkeys(map(self.walked.version, self.results)))


@dataclass(frozen=True)
class Shift:
    """A row's change from one drilled release to the next that has a value."""

    row: str
    old: TargetResult
    new: TargetResult
    # As `capdrill diff` tells them.
    changes: tuple[Change, ...]
    # The releases between the two, in any of which it may have come. None if they are not known.
    between: tuple[str, ...] | None
    # Whether both sides were seen again.
    repeated: bool
    # The day by which both sides had been seen.
    found_on: str
    walked: Walked
    # Through a gateway: the direct results of the two sides, if both have the row.
    directly: Pair | None

    @property
    def versions(self) -> tuple[str, str]:
        return self.walked.version(self.old), self.walked.version(self.new)

    @property
    def other_causes(self) -> list[str]:
        return self.walked.other_causes(Pair(self.old, self.new), self.row)

    @property
    def rank(self) -> Rank:
        return min((change.rank for change in self.changes), key=list(Rank).index)


class Timeline(Lineage):
    """A lineage with what its registry had, which is nothing unless `track` has looked.

    Over a gateway's releases, what it has from `Lineage` is about the agent's one version.
    """

    def __init__(
        self,
        runs: Sequence[TargetResult],
        releases: Mapping[str, str],
        checked: str = "",
        listing: RegistryListing | None = None,
        *,
        results: Sequence[TargetResult] = (),
        walked: Walked = Walked.AGENT,
        direct: "Timeline | None" = None,
    ) -> None:
        self.walked, self.version_of = walked, walked.version
        in_order = sorted(results or settled(runs), key=lambda it: order(self.version_of(it)))
        super().__init__(in_order, runs)
        # Through a gateway: the agent's own results in the same setup.
        self.direct = direct
        # Drilled or not, oldest first, each with its day.
        self.releases = releases
        # The day on which those were listed.
        self.checked = checked
        self.listing = listing or RegistryListing()

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {name: row for name, row in rows_in(self.results).items() if name in self.row_names}

    @cached_property
    def versions(self) -> list[str]:
        """The versions that are known, from the first that was drilled on."""
        drilled = list(map(self.version_of, self.results))
        later = (each for each in self.releases if drilled and order(each) > order(drilled[0]))
        return sorted({*drilled, *later}, key=lambda version: (order(version), version))

    def spans(self, row: str) -> list[Span]:
        """The spans of a row, with those in which it is unknown."""
        drilled = (result for result in self.results if result.drilled(row))
        agreeing = groupby(drilled, lambda result: _side(result, row))
        return [Span(row, tuple(same), self.walked) for _, same in agreeing]

    def direct_half(self, result: TargetResult, row: str) -> TargetResult | None:
        """The direct result of the same version and engine, if it has the row."""
        own = self.direct.by_version.get(result.version, ()) if self.direct else ()
        return next((it for it in own if it.engine == result.engine and it.drilled(row)), None)

    def shifts(self, row: str) -> Iterator[Shift]:
        """Where a version left part of a cell open, that part is compared with the one before."""
        spans = [span for span in self.spans(row) if not span.unknown]
        for at, after in enumerate(spans):
            new, passed = after.results[0], list[Cell]()
            for old in (span.results[-1] for span in reversed(spans[:at])):
                drift = (each for each in row_changes(Pair(old, new), row) if each.is_drift)
                changes = tuple(each for each in drift if all(_is_open(each, c) for c in passed))
                if changes:
                    yield self._shift(row, old, new, changes)
                cell = old.cells.get(row)
                if not (cell and (cell.has_unknown or cell.untried)):
                    break
                passed.append(cell)

    def _shift(
        self, row: str, old: TargetResult, new: TargetResult, changes: tuple[Change, ...]
    ) -> Shift:
        repeated = min(self.times_seen(old, row), self.times_seen(new, row)) >= REPEATS
        sides = self.behind(old, row), self.behind(new, row)
        day = max(min(run.observed_on for run in runs) for runs in sides)
        between = self._between(self.version_of(old), self.version_of(new))
        before, after = self.direct_half(old, row), self.direct_half(new, row)
        directly = Pair(before, after) if before and after else None
        return Shift(row, old, new, changes, between, repeated, day, self.walked, directly)

    def times_drilled(self, result: TargetResult, row: str) -> int:
        return len(self.behind(result, row))

    def times_seen(self, result: TargetResult, row: str) -> int:
        """How many runs saw a row, without those that could not tell."""
        return sum(_side(run, row) is not None for run in self.behind(result, row))

    def _between(self, old: str, new: str) -> tuple[str, ...] | None:
        if old != new and not {old, new} <= self.releases.keys():
            return None
        first, last = order(old), order(new)
        return tuple(version for version in self.versions if first < order(version) < last)


def tracked(
    results: Results, agent: str | None = None, walked: Walked = Walked.AGENT
) -> list[Timeline]:
    """The timelines of results that were gathered over time. One run's results have none."""
    if not results.sparse:
        return []
    runs = grouped(results.runs(agent), walked.fixed)
    series = grouped(sorted(results.settled(agent), key=release_order), walked.fixed)
    direct = tracked(results, agent) if walked is Walked.GATEWAY else []
    found: list[Timeline] = []
    # In this order, a direct lineage comes before those through a gateway.
    for fixed in sorted(it for it in series if walked is Walked.AGENT or it[0].through):
        first, alone = runs[fixed][0], fixed[0]._replace(version="", through="")
        lists = _lists_of(Path(results.folder), first, walked)
        listed = lists.releases(), lists.checked(), lists.listing()
        own = next((each for each in direct or found if each.runs[0].lineage == alone), None)
        found.append(
            Timeline(runs[fixed], *listed, results=series[fixed], walked=walked, direct=own)
        )
    return found


def _lists_of(store: Path, run: TargetResult, walked: Walked) -> StoreLists:
    """An agent's own lists serve for the runs through a gateway that were only added."""
    own = StoreLists.of(store, run, walked)
    if walked is Walked.AGENT and run.through and not own.releases():
        return StoreLists(store, run.id, run.surface)
    return own


def tracked_through(
    results: Results, gateway: str | None, agent: str | None = None
) -> list[Timeline]:
    """The timelines through a gateway, over its releases and over the agent's, or the direct ones.

    A timeline with a single result is there only if no other shows that result.
    """
    both = (*tracked(results, agent, Walked.GATEWAY), *tracked(results, agent))
    own = [each for each in both if all(it.is_through(gateway) for it in each.results)]
    shown = {id(result) for each in own if len(each.results) > 1 for result in each.results}
    alone: dict[int, Timeline] = {}
    for each in own:
        if id(each.newest) not in shown and (each.releases or each.walked is Walked.AGENT):
            alone.setdefault(id(each.newest), each)
    return [each for each in own if len(each.results) > 1 or each in alone.values()]


def _is_open(change: Change, cell: Cell) -> bool:
    """Whether a cell says nothing about what changed."""
    if isinstance(change.before, list) and isinstance(change.after, list):
        return bool(({*change.before} ^ {*change.after}) & {*cell.untried})
    mode, *command = change.part or ("",)
    outcomes = dig(cell.value, mode)
    return bool(command) and isinstance(outcomes, dict) and outcomes.get(command[0]) is None


def _side(result: TargetResult, row: str) -> Json:
    """What the results of a span share. None is unknown."""
    if row not in result.cells:
        return NOT_OFFERED if row in result.not_offered else NOT_APPLICABLE
    cell = result.cells[row]
    return None if cell.value is None else (cell.value, cell.untried)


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
