"""Which proofs a page holds. They are taken in order of need until their share of it is full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

from capdrill.matrix.evidence import evidence_folder
from capdrill.reports import wording
from capdrill.reports.explained_cell import Drilled, ExplainedCell, read_drilled
from capdrill.reports.overview import Line, Overview
from capdrill.reports.page import Macros
from capdrill.reports.page.packing import Bundle
from capdrill.reports.past import RowPast
from capdrill.truth.records import TargetResult

# A cell, by the place of its result in the history, and its row.
Key = tuple[int, str]


@dataclass(frozen=True)
class Allowance:
    size: int
    # Reading a drill's events takes most of a report's time. This many of older versions' are.
    older_timelines: int


def anchor(line: Line, result: TargetResult, row: str) -> str:
    """It starts with the line's number, by which the script finds the bundle."""
    place = line.history.place_of(result, row)
    is_newest = row in line.sources and place == line.history.place_of(line.sources[row], row)
    older = "" if is_newest else f".{place}"
    return f"{line.number}{older}-{quote(row, safe='', errors='surrogatepass')}"


class Proofs:
    """The panels and timelines of one line."""

    def __init__(self, overview: Overview, line: Line, parts: Macros) -> None:
        self.line, self.parts, self.bundle = line, parts, Bundle()
        self.shown: dict[Key, ExplainedCell] = {}
        self._disagreements = {
            each.row: each
            for each in overview.disagreements
            if any(side.target.lineage == line.target.lineage for side in each.sides)
        }
        self._drills: dict[tuple[Path, str], Drilled] = {}
        self._timelines: dict[int, str] = {}
        self._waiting: list[Drilled] = []

    def gather(self, past: Sequence[RowPast], allowance: Allowance) -> None:
        """Whatever the page lists as a cell or a finding is in it, at any size."""
        for row, source in self.line.sources.items():
            self._add(source, row, with_events=True)
        for result in self.line.history.companions:
            for row, cell in result.cells.items():
                if cell.has_unknown or wording.contradiction_of(cell):
                    self._add(result, row, with_events=False)
        with_events = len(self._drills) + allowance.older_timelines
        for result, row in _sides(past):
            if self.bundle.size < allowance.size // 2:
                self._add(result, row, with_events=len(self._drills) < with_events)
        for drilled in self._waiting:
            if self.bundle.size < allowance.size:
                self.bundle.add(self.parts.timeline(drilled, self._timelines[id(drilled)]))
        for result, row in _firsts(past):
            if self.bundle.size < allowance.size and self._has_evidence(result, row):
                self._add(result, row, with_events=False)

    def link(self, result: TargetResult, row: str) -> str:
        """Empty if the page has nothing about this cell."""
        has = row in result.cells and (self.line.history.place_of(result, row), row) in self.shown
        return anchor(self.line, result, row) if has else ""

    def explained(self, result: TargetResult, row: str) -> ExplainedCell:
        return self.shown[self.line.history.place_of(result, row), row]

    def _add(self, result: TargetResult, row: str, *, with_events: bool) -> None:
        if row not in result.cells or self.link(result, row):
            return
        place, cell = self.line.history.place_of(result, row), result.cells[row]
        drilled = self._drilled(self.line.history.found[place].folder, cell.evidence, with_events)
        disagreement = (
            self._disagreements.get(row) if self.line.sources.get(row) is result else None
        )
        explained = ExplainedCell(result, row, cell, drilled, disagreement)
        self.shown[place, row] = explained
        timeline = self._timelines.get(id(drilled), "")
        self.bundle.add(self.parts.panel(self.line, explained, self.link(result, row), timeline))

    def _drilled(self, folder: Path, place: str, with_events: bool) -> Drilled:
        if known := self._drills.get((folder, place)):
            return known
        if not with_events:
            return read_drilled(folder, place, with_events=False)
        drilled = self._drills[folder, place] = read_drilled(folder, place)
        if drilled.moments:
            self._timelines[id(drilled)] = f"{self.line.number}-{len(self._timelines)}"
            self._waiting.append(drilled)
        return drilled

    def _has_evidence(self, result: TargetResult, row: str) -> bool:
        if not (row in result.cells and (place := result.cells[row].evidence)):
            return False
        folder = self.line.history.found[self.line.history.place_of(result, row)].folder
        return evidence_folder(folder, place) is not None


def _sides(past: Sequence[RowPast]) -> Iterator[tuple[TargetResult, str]]:
    """Each row's newest change before any row's older ones."""
    for shifts in zip_longest(*(each.told[::-1] for each in past)):
        for shift in filter(None, shifts):
            yield from ((shift.new, shift.row), (shift.old, shift.row))


def _firsts(past: Sequence[RowPast]) -> Iterator[tuple[TargetResult, str]]:
    for spans in zip_longest(*(each.spans[::-1] for each in past)):
        yield from ((span.results[0], span.row) for span in filter(None, spans))
