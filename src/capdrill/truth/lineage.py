"""Which results speak for a row in a version, and whether they are too old.

The library and the gate both ask here. The basis of an answer is one of:

- observed: the row was drilled in that version. Nothing else counts, even if its cell is unknown.
- between: the nearest versions on both sides that drilled the row agree, with every engine.
- carried: it is newer than all that drilled the row, in the same major, by at most one minor.

Nothing speaks for a version that is older than all.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from capdrill.truth import reasons
from capdrill.truth.answer import Answer, Basis, State
from capdrill.truth.folding import runs_behind
from capdrill.truth.records import DrilledSetup, TargetResult, grouped
from capdrill.truth.versions import Place, newest_of, place, release_of, versions_in, words_in

# What one result says to a question.
Judge: TypeAlias = Callable[[TargetResult], Answer]


class Unbacked(Exception):
    """No result speaks for what was asked. The message is the reason."""


class Dated(NamedTuple):
    """The day on which a result last saw a row."""

    result: TargetResult
    day: str
    # It is of a release with its dependencies of a fixed day, and neither ever changes.
    lasts: bool


class AgeLimit(NamedTuple):
    """How old a result may be."""

    # None is no limit.
    days: int | None
    # The user chose this limit, so it also holds for results that last.
    stated: bool = True
    # None reads the clock each time, since a gateway outlives the freshness of its matrix.
    today: date | None = None

    def fault(self, day: str, lasts: bool = False) -> str:
        """Why a result of that day is too old or too new to rely on. Empty if it is neither."""
        if self.days is None:
            return ""
        age = ((self.today or datetime.now(UTC).date()) - date.fromisoformat(day)).days
        if age < -1:  # one day ahead is another time zone
            return reasons.IN_THE_FUTURE
        if age > self.days and (self.stated or not lasts):
            return reasons.STALE.format(days=self.days)
        return ""


class Backing(NamedTuple):
    """The results that speak for a row in one version. Of neighbours, the older comes first."""

    basis: Basis
    results: Sequence[TargetResult]

    @property
    def inferred_from(self) -> tuple[str, ...]:
        versions = dict.fromkeys(result.version for result in self.results)
        return () if self.basis == "observed" else tuple(sorted(versions, key=place))

    def dates(self, row: str) -> list[Dated]:
        found = []
        for result in self.results:
            day, as_of = result.row_days.get(row, (result.observed_on, result.as_of))
            # The day fixes the agent's dependencies, and not those of a gateway.
            lasts = bool(as_of) and self.basis != "carried" and not result.through
            found.append(Dated(result, day, lasts))
        return found


class Lineage:
    """One agent in one setup, across its versions.

    `results` has one entry for each version and engine, oldest first, and `runs` are what they
    were settled from. It indexes each row once, so that each of hundreds of versions can be judged.
    """

    def __init__(self, results: Sequence[TargetResult], runs: Sequence[TargetResult] = ()) -> None:
        self.results = results
        self.runs = runs or results
        self._drilled: dict[str, tuple[dict[Place, list[TargetResult]], list[Place]]] = {}

    @cached_property
    def by_version(self) -> dict[str, list[TargetResult]]:
        """The results of each drilled version, the newest engine last."""
        return grouped(self.results, lambda result: result.version)

    @cached_property
    def row_names(self) -> set[str]:
        return {row for result in self.results for row in result.row_names}

    @property
    def newest(self) -> TargetResult:
        """The newest drilled version that an installer would take, with its newest engine."""
        return self.by_version[newest_of(self.by_version)][-1]

    def behind(self, result: TargetResult, row: str) -> list[TargetResult]:
        """The runs that count for a row of one of its results."""
        return runs_behind(self._runs_by_release[result.setup, result.engine], row)

    def nearest(self, version: str, row: str) -> tuple[list[TargetResult], ...]:
        """The results that drilled the row: just before the version, in it, and just after."""
        if row not in self._drilled:
            drilled = (result for result in self.results if result.drilled(row))
            by_place = grouped(drilled, lambda result: place(result.version))
            releases = (at for at, same in by_place.items() if release_of(same[0].version))
            self._drilled[row] = by_place, sorted(releases)
        by_place, places = self._drilled[row]
        own = at_version(by_place.get(place(version), []), version)
        if own or not release_of(version):
            return [], own, []
        at = bisect_left(places, place(version))
        before = by_place[places[at - 1]] if at > 0 else []
        after = by_place[places[at]] if at < len(places) else []
        return before, [], after

    def neighbours(self, version: str, row: str, engine: str | None = None) -> Backing:
        """The results that would speak for the row if they agreed. Raises Unbacked."""
        before, own, after = self.nearest(version, row)
        asked = {"row": row, "version": version, "engine": engine}
        if own:
            if not (own := with_engine(own, engine)):
                raise Unbacked(reasons.OTHER_ENGINE.format(**asked))
            return Backing("observed", own)
        if not before and after:
            raise Unbacked(reasons.OLDER_THAN_ALL.format(**asked, first=after[0].version))
        if not before:
            raise Unbacked(reasons.NOT_COMPARABLE.format(**asked))
        if not after and not _within_a_minor(before[0].version, version):
            raise Unbacked(reasons.TOO_FAR_AHEAD.format(**asked, last=before[0].version))
        backing = Backing("between" if after else "carried", before + after)
        if not with_engine(backing.results, engine):
            versions = " or ".join(backing.inferred_from)
            raise Unbacked(reasons.NO_NEIGHBOUR_HAS_ENGINE.format(**asked, neighbours=versions))
        return backing

    def backing(
        self, version: str, row: str, engine: str | None = None, judge: Judge | None = None
    ) -> Backing:
        """The results that speak for the row. Raises Unbacked.

        Neighbours must agree in what `judge` makes of them: by default, in the whole cell.
        """
        backing = self.neighbours(version, row, engine)
        if backing.basis != "observed":
            require_agreement(backing, version, row, judge or partial(_whole_cell, row=row))
        return backing

    @cached_property
    def _runs_by_release(self) -> dict[tuple[DrilledSetup, str | None], list[TargetResult]]:
        return grouped(self.runs, lambda run: (run.setup, run.engine))


def require_agreement(neighbours: Backing, version: str, row: str, judge: Judge) -> None:
    """Raise Unbacked if one of a version's neighbours is unknown, or two of them differ."""

    def unknown_in(result: TargetResult, why: str) -> Unbacked:
        said = {"neighbour": result.version, "why": why or reasons.NONE_GIVEN}
        return Unbacked(reasons.NEIGHBOUR_UNKNOWN.format(row=row, version=version, **said))

    for result in neighbours.results:
        if (cell := result.cells.get(row)) and cell.value is None:
            raise unknown_in(result, cell.reason)
    judged = [(result, judge(result)) for result in neighbours.results]
    for (old, was), (new, now) in pairwise(judged):
        same_value = was.value == now.value
        if same_value and (was.state, was.applies) == (now.state, now.applies):
            continue
        for result, answer in ((old, was), (new, now)):
            if answer.unknown and answer.applies and (answer.value is None or same_value):
                raise unknown_in(result, answer.reason)
        ends = {"old": _told_from(old, new), "new": _told_from(new, old)}
        raise Unbacked(reasons.NEIGHBOURS_DIFFER.format(row=row, version=version, **ends))


def at_version(results: Sequence[TargetResult], version: str) -> list[TargetResult]:
    """The results of a version: as it is spelt, or else in another spelling."""
    if exact := [result for result in results if result.version == version]:
        return exact
    wanted = place(version)
    return [each for each in results if release_of(version) and place(each.version) == wanted]


def with_engine(results: Sequence[TargetResult], text: str | None) -> list[TargetResult]:
    """The results of an engine, which may be given as it prints itself: `codex-cli 0.177.3`."""
    if exact := [result for result in results if text in (None, result.engine)]:
        return exact
    versions, words = list(map(place, versions_in(text or ""))), words_in(text or "")

    def fits(engine: str) -> bool:
        name, _, version = engine.rpartition(" ")
        return versions == [place(version)] and words_in(name.rpartition("/")[2]) <= words

    return [result for result in results if result.engine and fits(result.engine)]


def _whole_cell(result: TargetResult, row: str) -> Answer:
    cell = result.cells.get(row)
    applies = row not in result.not_applicable
    return Answer(State.YES, "", cell.value if cell else None, applies)


def _told_from(result: TargetResult, other: TargetResult) -> str:
    if result.version == other.version and result.engine:
        return reasons.WITH_ENGINE.format(where=result.version, engine=result.engine)
    return result.version


def _within_a_minor(drilled: str, version: str) -> bool:
    old, new = (*release_of(drilled), 0), (*release_of(version), 0)
    return new[0] == old[0] and new[1] <= old[1] + 1
