"""What results show over the versions: spans of one value, and the changes between them.

A span is a series of drilled versions that agree. It says nothing of the versions between them,
in which a fault may have come and gone. A version that was drilled with no result ends a span.

A `Timeline` is one setup in one source. Its versions are those of the agent or those of its
gateway, while the other stays fixed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from capdrill.core.jsondata import Json, dig
from capdrill.matrix.diff import NOT_APPLICABLE, NOT_OFFERED, Change, Pair, Rank, row_changes
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.folding import release_order, settled
from capdrill.truth.lineage import Lineage
from capdrill.truth.records import Cell, TargetResult, grouped, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import Row, Value
from capdrill.truth.versions import order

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
