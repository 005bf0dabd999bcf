"""One version of one target as the gate judges it: what was drilled, and what may be inferred."""

import sys
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import NamedTuple

from capdrill.claims.records import HANDSHAKE
from capdrill.matrix.gate.policy import Policy
from capdrill.matrix.spans import Timeline
from capdrill.truth.agreement import merged_cell
from capdrill.truth.inference import Grounds, speaking_for
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import weakest_isolation


class Dated(NamedTuple):
    """Something that the verdict rests on, and the day on which it was seen."""

    day: str
    # It is of a version as it was released, which time does not change.
    lasts: bool = False
    what: str = "observed"
    advice: str = ""


@dataclass(frozen=True)
class Release:
    # With its newest engine, and with the inferred cells.
    target: TargetResult
    dates: tuple[Dated, ...]
    inferred: Mapping[str, Grounds] = field(default_factory=dict)
    # The rows that are needed and lacking, each with the reason.
    lacking: Mapping[str, str] = field(default_factory=dict)
    # The rows of its other versions.
    elsewhere: Collection[str] = ()
    earlier_engines: tuple[TargetResult, ...] = ()

    @classmethod
    def plain(cls, target: TargetResult) -> "Release":
        return cls(target, (Dated(target.observed_on),))

    def why_stale(self, policy: Policy, today: date) -> str:
        """Empty if it is fresh. Of several reasons, that of the oldest result is given."""
        for dated in sorted(self.dates, key=lambda each: (bool(each.advice), each.day)):
            limit = sys.maxsize if dated.lasts and not policy.states_age else policy.max_age_days
            if why := replace(self.target, observed_on=dated.day).outdated(today, limit):
                return f"{dated.what} on {dated.day}, {why}{dated.advice}"
        return ""


class Releases:
    """The versions of a timeline, indexed so that each of hundreds can be judged."""

    def __init__(self, timeline: Timeline, in_store: bool = True) -> None:
        self.timeline, self.in_store = timeline, in_store
        self.newest = timeline.results[-1]
        self.drilled: dict[str, list[TargetResult]] = {}
        for result in timeline.results:
            self.drilled.setdefault(result.version, []).append(result)
        self.rows = {row for result in timeline.results for row in result.row_names}
        self._by_row: dict[str, list[list[TargetResult]]] = {}
        self._cells: dict[tuple[str, ...], Cell] = {}

    def result(self, version: str) -> TargetResult:
        """With its newest engine. Of a version that was never drilled, the setup alone."""
        if version in self.drilled:
            return self.drilled[version][-1]
        arguments = list(self.newest.run_arguments)
        if arguments:
            arguments[0] = f"@{version}".join(arguments[0].rsplit(f"@{self.newest.version}", 1))
        return replace(
            self.newest,
            version=version,
            run_arguments=tuple(arguments),
            engine=None,
            cells={},
            not_applicable={},
            absent_by={},
            resumes=None,
            in_other_shards=(),
            notes=(),
            note_sources={},
        )

    def elsewhere(self, version: str) -> Collection[str]:
        """The rows that a version is expected to have. A matrix's target has all of its own."""
        return self.rows if self.in_store or version not in self.drilled else ()

    def release(
        self, target: TargetResult, needed: Collection[str], infer: Collection[str]
    ) -> Release:
        inferred, lacking = {}, {}
        for row in sorted(row for row in needed if not target.drilled(row)):
            grounds = speaking_for(self._around(target.version, row), target.version, row)
            if isinstance(grounds, str) or grounds.basis not in infer:
                lacking[row] = _why_lacking(grounds, row, target, bool(infer))
            else:
                inferred[row] = grounds
        earlier = (each for each in self.drilled.get(target.version, ()) if each is not target)
        return Release(
            self._with_inferred(target, inferred),
            tuple(dict.fromkeys(self._dates(target, needed, inferred))),
            inferred,
            lacking,
            self.elsewhere(target.version),
            tuple(earlier),
        )

    def _around(self, version: str, row: str) -> list[TargetResult]:
        """Only its nearest neighbours can speak for a version."""
        if row not in self._by_row:
            drilled = (result for result in self.timeline.results if result.drilled(row))
            self._by_row[row] = [list(same) for _, same in groupby(drilled, lambda r: r.version)]
        versions = self._by_row[row]
        at = bisect_left(versions, order(version), key=lambda same: order(same[0].version))
        return [result for same in versions[max(at - 1, 0) : at + 2] for result in same]

    def _with_inferred(self, target: TargetResult, inferred: Mapping[str, Grounds]) -> TargetResult:
        if not inferred:
            return target
        cells, absent = dict(target.cells), dict(target.not_applicable)
        levels = {target.isolation} if target.row_names else set()
        for row, grounds in inferred.items():
            levels |= {result.isolation for result in grounds.results}
            if row in grounds.results[0].cells:
                cells[row] = self._cell(row, grounds)
            else:
                absent[row] = grounds.results[0].not_applicable[row]
        weakest = weakest_isolation(levels)
        return replace(target, cells=cells, not_applicable=absent, isolation=weakest)

    def _cell(self, row: str, grounds: Grounds) -> Cell:
        key = row, *(result.version for result in grounds.results)
        if key not in self._cells:
            cell = merged_cell([result.cells[row] for result in grounds.results])
            # The evidence, and what users claimed on that day, are about the other versions.
            own = tuple(claim for claim in cell.claims if claim.source == HANDSHAKE)
            self._cells[key] = replace(cell, claims=own, evidence="")
        return self._cells[key]

    def _dates(
        self, target: TargetResult, needed: Collection[str], inferred: Mapping[str, Grounds]
    ) -> Iterator[Dated]:
        yield from (self._dated(target, row) for row in sorted(needed) if target.drilled(row))
        for row, grounds in inferred.items():
            for result in grounds.results:
                day, lasts, *_ = self._dated(result, row)
                what = f"it is inferred from {result.version}, observed"
                yield Dated(day, lasts and grounds.basis == "between", what)

    def _dated(self, result: TargetResult, row: str) -> Dated:
        seen = result.dated_for(row)
        return Dated(seen.observed_on, self.in_store and bool(seen.as_of))


def _why_lacking(grounds: Grounds | str, row: str, target: TargetResult, may_infer: bool) -> str:
    if isinstance(grounds, str):
        # Without the row's name, so that the rows with one reason make one entry.
        why = grounds.replace(row, "it", 1)
        return why if may_infer else f"{why}, so `infer` in the policy would not help"
    if grounds.basis == "observed":
        engines = ", ".join(str(result.engine) for result in grounds.results)
        return f"it was not drilled with {target.engine}, only with {engines}"
    return (
        f"it was not drilled in {target.version}. With `infer: [{grounds.basis}]`, the policy "
        f"would accept inference from {' and '.join(grounds.inferred_from)}"
    )
