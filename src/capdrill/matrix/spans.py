"""What a store's runs show over the versions: spans of one value, and the changes between them.

A span is a series of drilled versions that agree. It says nothing of the versions between them,
in which a fault may have come and gone. A version that was drilled with no result ends a span.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

from capdrill.core.jsondata import Json, dig
from capdrill.matrix.diff import NOT_APPLICABLE, Change, Pair, Rank, row_changes
from capdrill.matrix.file import as_input_error
from capdrill.matrix.listing import Listing
from capdrill.matrix.store import open_store, read_checked, read_listing, read_releases
from capdrill.truth.records import Cell, TargetResult, rows_in
from capdrill.truth.rows import Row, Value
from capdrill.truth.settle import by_release, runs_behind, settled
from capdrill.truth.versions import order

# How often each side of a change is drilled before the change is believed.
REPEATS = 2


@dataclass(frozen=True)
class Span:
    row: str
    # Oldest first. A version that had several engines is here once for each.
    results: tuple[TargetResult, ...]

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
        return list(dict.fromkeys(result.version for result in self.results))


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

    @property
    def rank(self) -> Rank:
        return min((change.rank for change in self.changes), key=list(Rank).index)


@dataclass(frozen=True)
class Timeline:
    """One agent in one setup, across its versions."""

    runs: tuple[TargetResult, ...]
    # What the registry has, drilled or not, oldest first, each with its day. It may be empty.
    releases: Mapping[str, str]
    # The day on which those were listed.
    checked: str = ""
    listing: Listing = field(default_factory=Listing)

    @cached_property
    def results(self) -> list[TargetResult]:
        """One for each version and engine, oldest first."""
        return settled(self.runs)

    @cached_property
    def rows(self) -> dict[str, Row]:
        used = {name for result in self.results for name in result.row_names}
        return {name: row for name, row in rows_in(self.results).items() if name in used}

    @cached_property
    def versions(self) -> list[str]:
        """All that are known, from the first that was drilled on."""
        drilled = [result.version for result in self.results]
        later = (each for each in self.releases if drilled and order(each) > order(drilled[0]))
        return sorted({*drilled, *later}, key=lambda version: (order(version), version))

    def spans(self, row: str) -> list[Span]:
        """With those that are unknown."""
        drilled = (result for result in self.results if result.drilled(row))
        return [Span(row, tuple(same)) for _, same in groupby(drilled, lambda r: _side(r, row))]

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
        return Shift(row, old, new, changes, self._between(old, new), repeated, day)

    def times_drilled(self, result: TargetResult, row: str) -> int:
        return len(self.behind(result, row))

    def times_seen(self, result: TargetResult, row: str) -> int:
        """Without the runs that could not tell."""
        return sum(_side(run, row) is not None for run in self.behind(result, row))

    def behind(self, result: TargetResult, row: str) -> list[TargetResult]:
        return runs_behind(self._by_release[result.setup, result.engine], row)

    @cached_property
    def _by_release(self) -> dict[tuple[object, ...], list[TargetResult]]:
        return by_release(self.runs)

    def _between(self, old: TargetResult, new: TargetResult) -> tuple[str, ...] | None:
        if old.version != new.version and not {old.version, new.version} <= self.releases.keys():
            return None
        first, last = order(old.version), order(new.version)
        return tuple(version for version in self.versions if first < order(version) < last)


def timelines_of(runs: Sequence[TargetResult], store: Path | None = None) -> Iterator[Timeline]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.lineage].append(run)
    for (agent, surface, *_), group in sorted(groups.items()):
        if store is None:
            yield Timeline(tuple(group), {})
        else:
            place = store, agent, surface
            listed = read_releases(*place), read_checked(*place), read_listing(*place)
            yield Timeline(tuple(group), *listed)


def load_timelines(path: Path, agent: str | None = None) -> list[Timeline]:
    store = open_store(path)
    with as_input_error():
        runs = [run for name in ([agent] if agent else store.agents) for run in store.runs(name)]
    return list(timelines_of(runs, Path(store.folder)))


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
        return NOT_APPLICABLE
    cell = result.cells[row]
    return None if cell.value is None else (cell.value, cell.untried)
