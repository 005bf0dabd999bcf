"""Matrices and stores as one HTML page, and which of their proofs it has room for.

What a reader has to open first is folded: it is packed once the page is large, and the script
unpacks it. LineProofs are taken in order of need until their share of the page is full.
"""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from capdrill.matrix.evidence import evidence_folder
from capdrill.matrix.runs import Runs
from capdrill.matrix.through import ThroughVerdict
from capdrill.reports import findings, phrases
from capdrill.reports.explain import Drilled, ExplainedCell, read_drilled
from capdrill.reports.history import UNSEEN
from capdrill.reports.overview import NEWEST, RANKS, AgentLine, Overview, RowPast, unchanged
from capdrill.reports.page import Macros, PageTemplates, strips
from capdrill.truth.records import TargetResult
from capdrill.truth.vocabulary import THROUGH

# For proofs, grids and strips. The tables add about 20 KB for each target.
FOLDED_BYTES = 7_000_000
OLDER_TIMELINES = 200
# Up to here, parts stay as they are, so that a small page can be searched as a file.
PLAIN_BYTES = 1_200_000

# A cell, by the place of its result in the history, and its row.
Key = tuple[int, str]


class Bundle:
    """HTML that knows, while it grows, how large it will be in the page."""

    def __init__(self, html: str = "") -> None:
        self.parts: list[str] = []
        self._packer, self._packed = zlib.compressobj(9), bytearray()
        self.add(html)

    def add(self, html: str) -> None:
        self.parts.append(html)
        self._packed += self._packer.compress(html.encode()) + self._packer.flush(zlib.Z_SYNC_FLUSH)

    @property
    def size(self) -> int:
        return len(self._packed) * 4 // 3

    def finish(self) -> str:
        return b64encode(self._packed + self._packer.flush()).decode()


class Packer:
    """Folds the parts of one page, and packs them once it has given out enough plain ones."""

    def __init__(self) -> None:
        self.plain_left = PLAIN_BYTES
        # The bytes of all that it has given out.
        self.spent = 0

    def fold(self, content: Markup | Bundle) -> Markup:
        bundle = content if isinstance(content, Bundle) else Bundle(content)
        html = "".join(bundle.parts)
        if (size := len(html.encode())) <= self.plain_left:
            self.plain_left -= size
        else:
            html = f'<div data-packed="{bundle.finish()}"></div>'
            size = len(html)
        self.spent += size
        return Markup(html)


@dataclass(frozen=True)
class Allowance:
    size: int
    # Reading a drill's events takes most of a report's time. This many of older versions' are.
    older_timelines: int


@dataclass(frozen=True)
class Folded:
    """All of a line that a reader has to open first."""

    proofs: Markup
    grids: Mapping[str, Markup]
    history: Markup
    # The rows that changed at some time.
    changed: set[str]


def matrix_html(runs: Runs) -> str:
    overview, packer = Overview(runs), Packer()
    page = PageTemplates(
        {"overview": overview, "phrases": phrases, "findings": findings, "strips": strips}
        | {"NEWEST": NEWEST, "RANKS": RANKS, "UNSEEN": UNSEEN, "unchanged": unchanged}
        | {"anchor": anchor, "states": _states, "proof_numbers": _proof_numbers}
        | {"fold": packer.fold, "line_key": line_key, "value_key": partial(_value_key, overview)}
    )
    folded = {}
    for done, line in enumerate(overview.lines):
        # What one line leaves unused goes to those after it.
        share = (FOLDED_BYTES - packer.spent) // (len(overview.lines) - done)
        allowance = Allowance(share, OLDER_TIMELINES // len(overview.lines))
        folded[line.number] = _folded(overview, line, page, packer, allowance)
    return page.render("matrix.html", script="matrix.js", folded=folded)


def _folded(
    overview: Overview, line: AgentLine, page: PageTemplates, packer: Packer, allowance: Allowance
) -> Folded:
    panels, history = page.macros("panels.html"), Markup()
    rows = line.past() if line.has_past else []
    proofs = LineProofs(overview, line, panels)
    proofs.gather(rows, allowance)
    if rows:
        history = page.macros("history.html").agent(line, strips.Axis(line.history), rows, proofs)
    grids = {
        row: packer.fold(panels.grid(proofs.explained(source, row), proofs.link(source, row)))
        for row, source in line.sources.items()
        if isinstance(grid := source.cells[row].value, dict) and grid
    }
    changed = {each.row for each in rows if each.shifts}
    return Folded(packer.fold(proofs.bundle), grids, history, changed)


def _states(result: TargetResult, row: str) -> str:
    """The words by which a reader filters cells."""
    cell = result.cells[row]
    verdicts = {claim.verdict for claim in cell.claims}
    states = {verdict.value: verdict in verdicts for verdict in phrases.CONTRADICTED} | {
        "contradicted": bool(phrases.contradiction_of(cell)),
        "unknown": cell.has_unknown,
        "hazard": findings.is_hazard(result, row),
    }
    return " ".join(state for state, holds in states.items() if holds)


def _proof_numbers(explained: ExplainedCell) -> dict[tuple[str, ...], int]:
    """For each outcome of a grid, the number of its first proof."""
    numbers: dict[tuple[str, ...], int] = {}
    for number, (proof, _) in enumerate(explained.proofs, 1):
        numbers.setdefault(proof.part, number)
    return numbers


def _value_key(overview: Overview, line: AgentLine, row: str) -> str:
    """Cells with the same key do not differ. An unknown one has none, and differs from nothing."""
    compared = overview.compared(line, row)
    is_same = compared and compared.verdict is ThroughVerdict.SAME
    value = compared.direct if compared and is_same else line.sources[row].cells[row].value
    text = json.dumps(value, sort_keys=True)
    return "" if value is None else f"{zlib.crc32(text.encode()):x}"


def line_key(line: AgentLine) -> str:
    """A line's name in addresses. It holds in a report that is built again, with other lines."""
    return _quoted(line.key.replace(f" {THROUGH.strip()} ", "~"))


def anchor(line: AgentLine, result: TargetResult, row: str) -> str:
    """A cell's address is LINE:ROW. That of an older one adds what tells it from the newest."""
    history, newest = line.history, line.sources.get(row)
    address, place = f"{line_key(line)}:{_quoted(row)}", history.place_of(result, row)
    if newest and place == history.place_of(newest, row):
        return address
    version = history.version_of(result)
    earlier = history.runs[:place]
    alike = sum(row in run.cells and history.version_of(run) == version for run in earlier)
    return f"{address}@{_quoted(version)}" + (f",{alike + 1}" if alike else "")


def _quoted(text: str) -> str:
    return quote(text, safe="/+", errors="surrogatepass")


class LineProofs:
    """The panels and timelines of one line."""

    def __init__(self, overview: Overview, line: AgentLine, parts: Macros) -> None:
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
                if cell.has_unknown or phrases.contradiction_of(cell):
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
        """The cell's address, which is empty if the page has nothing about it."""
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
    for changes in zip_longest(*(each.told[::-1] for each in past)):
        for shift in (told.shift for told in changes if told):
            yield from ((shift.new, shift.row), (shift.old, shift.row))


def _firsts(past: Sequence[RowPast]) -> Iterator[tuple[TargetResult, str]]:
    for spans in zip_longest(*(each.spans[::-1] for each in past)):
        yield from ((span.results[0], span.row) for span in filter(None, spans))
