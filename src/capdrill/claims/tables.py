"""Finds the tables of a file that may hold prose and several of them.

A table starts at its header, and has the lines that follow with the same delimiter, wherever a page
puts them: in a quotation, a list, a block of code or a tag. A header is:

1. the first row of an HTML table, or the line above a rule such as `|---|`;
2. a line of titles, which has no tick and does not begin with the name of an agent or a row.
   Straight under another table it must be wider than that, or say `Agent` or `Feature`.

Any other line of titles is a line of the table that it is in. Unless markup says so, that is a
doubt, and what the lines below would claim under those titles stops the gate.
"""

import csv
import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from capdrill.claims import markup
from capdrill.claims.cells import is_blank, is_ticked, is_value
from capdrill.claims.markup import TableLine
from capdrill.claims.names import Naming, is_agents, is_features, is_key, is_status

PAGES = (".md", ".markdown", ".mdx", ".html", ".htm", ".rst", ".adoc")
MAX_LINES_IN_A_RECORD = 50

_PIPE, _SPACES = "|", "  "
_DELIMITERS = ("\t", _PIPE, ";", ",", _SPACES)
_DRAWN = str.maketrans("│┃║", "|||")
_RULE = re.compile(r"(?=.*[-=─━═])[-\s|:=+─-╿]+")
# What a quotation or a list puts before a line.
_MARGIN = re.compile(r"\A(?:\s*>)+ ?|\A\s*(?:[-*+]|\d+[.)]) +(?=\|)")
# A line of an HTML table, or the fence around code.
_NO_RECORD = re.compile(rf"\s*(?:{markup.TABLE_TAG.pattern}|```|~~~)", re.IGNORECASE)
_LABEL_WORDS = 5


@dataclass
class Table:
    """A header and the lines under it."""

    header: TableLine
    # A short line just above it, and the headings that it is under, nearest first.
    context: list[str]
    # Whether a line may leave out its last cells. If not, a short one may lack any of them.
    pads: bool = True
    # Whether markup says where it starts, so that no line of it can be mistaken for a header.
    is_marked: bool = False
    body: list[TableLine] = field(default_factory=list)
    # The table that it would be from one of its lines on, if that line were a header.
    rival: "Table | None" = None

    def add(self, line: TableLine) -> None:
        if self.rival:
            doubt = f"line {self.rival.header.number} may be a header"
            fault = f"{doubt}. If it is, put an empty line above it; if not, map it in a policy"
            self.rival.body.append(replace(line, fault=fault))
        width = len(self.header.cells)
        if any(line.cells[width:]) or (len(line.cells) < width and not self.pads):
            fault = f"the line has {len(line.cells)} cells, but the header has {width}"
            line = replace(line, fault=fault)
        self.body.append(line)

    def fits(self, cells: list[str]) -> bool:
        return len(cells) == len(self.header.cells)

    def corner_of(self, cells: list[str]) -> str:
        """The cell that would hold the agent or the feature, if these were a line of this table."""
        pairs = zip(self.header.cells, cells, strict=True) if self.fits(cells) else ()
        return next((cell for title, cell in pairs if is_key(title)), cells[0])


def tables_in(text: str, path: Path, naming: Naming) -> list[Table]:
    return _Scanner(text, path, naming).scan()


class _Role(Enum):
    HEADER = auto()
    LINE = auto()
    DOUBT = auto()


def _role_of(cells: list[str], above: Table | None, is_apart: bool, naming: Naming) -> _Role:
    """What a line is that no markup sets off, by the rule at the top of this module."""
    if len(cells) < 2 or naming.knows(cells[0]) or _has_a_tick(cells):
        return _Role.LINE
    titles = _titles_in(cells, naming)
    if above is None or (is_apart and not above.fits(cells)):
        return _Role.HEADER if titles or any(map(is_key, cells)) else _Role.LINE
    corner = above.corner_of(cells)
    if naming.places(corner):
        is_titled = _is_plain(cells[0]) and not naming.places(cells[0])
        return _Role.DOUBT if is_titled else _Role.LINE
    if is_apart and is_key(corner):
        return _Role.HEADER
    if set(titles) <= _values_in(cells, above, naming):
        return _Role.LINE
    if is_key(corner) and not is_features(corner) and all(map(naming.knows, titles)):
        return _Role.DOUBT  # it may be a setting, as in `--agent | codex`
    is_wider = any(cells[len(above.header.cells) :])
    # A header without lines may be only a band of groups, over the titles themselves.
    is_under_a_band = not above.body and (is_key(corner) or not cells[0])
    if is_apart or is_wider or is_under_a_band or _is_plain(corner):
        return _Role.HEADER
    return _Role.DOUBT


def _has_a_tick(cells: list[str]) -> bool:
    """Whether a cell says yes or no. Beside Feature, "Supported" is a title."""
    has_features = any(map(is_features, cells))
    return any(is_ticked(cell) and not (has_features and is_status(cell)) for cell in cells)


def _titles_in(cells: list[str], naming: Naming) -> list[str]:
    """The cells after the first that name a row, an agent or features."""
    return [cell for cell in cells[1:] if naming.is_named(cell) or is_features(cell)]


def _values_in(cells: list[str], table: Table, naming: Naming) -> set[str]:
    """The cells that name a row and are values, as `resume` is under Resume."""
    corner = table.corner_of(cells)
    if not corner or _is_plain(corner) or len(cells) < len(table.header.cells):
        return set()
    pairs = zip(table.header.cells, cells, strict=False)
    return {cell for title, cell in pairs if naming.is_named(title) and is_value(cell, naming)}


def _is_plain(corner: str) -> bool:
    """Whether a cell can only be a title, unlike "Provider" or "Tools", which are features too."""
    return is_features(corner) or (is_key(corner) and is_agents(corner))


class _Scanner:
    """Goes through a file line by line, and knows the table and the headings that it is in."""

    def __init__(self, text: str, path: Path, naming: Naming) -> None:
        self._page, self._naming = markup.read_page(text, path), naming
        self._lines = [_MARGIN.sub("", line.translate(_DRAWN)) for line in self._page.lines]
        self._is_page = path.suffix.lower() in PAGES
        self._tables: list[Table] = []
        self._rivals: list[Table] = []
        self._headings: list[tuple[int, str]] = []
        # The last table of each delimiter, and the delimiter of the one that no gap has ended.
        self._last: dict[str, Table] = {}
        self._current: str | None = None

    def scan(self) -> list[Table]:
        number = 1
        while number <= len(self._lines):
            if heading := self._page.headings.get(number):
                self._headings = [*(h for h in self._headings if h[0] < heading[0]), heading]
            for header, *lines in self._page.html_tables.get(number, ()):
                self._take_html(header, lines, self._context(number))
            number += self._take_text(number)
        return [table for table in (*self._tables, *self._rivals) if table.body]

    def _context(self, start: int) -> list[str]:
        number = next((n for n in range(start - 1, 0, -1) if self._lines[n - 1].strip()), 0)
        text = self._lines[number - 1] if number and number not in self._page.headings else ""
        headings = [heading for _, heading in reversed(self._headings)]
        if _RULE.fullmatch(text) or re.search(r"[|\t]|</t[dhr]>|```", text):
            return headings
        label = markup.plain(text)
        return [label, *headings] if 0 < len(label.split()) <= _LABEL_WORDS else headings

    def _take_html(self, header: TableLine, lines: list[TableLine], context: list[str]) -> None:
        self._tables.append(Table(header, context, is_marked=True))
        for line in lines:
            if _role_of(line.cells, self._tables[-1], False, self._naming) is _Role.HEADER:
                self._tables.append(Table(line, context, is_marked=True))
            else:
                self._tables[-1].add(line)

    def _take_text(self, number: int) -> int:
        """Reads what starts on a line, and returns how many lines that took."""
        text, below = self._lines[number - 1], "".join(self._lines[number : number + 1])
        if _RULE.fullmatch(text):
            return 1
        if not text.strip(" \t,;") or _NO_RECORD.match(text):
            self._current = None
            return 1
        is_ruled = _PIPE in text and _PIPE in below and bool(_RULE.fullmatch(below))
        if is_ruled and self._current != _PIPE:  # a drawn table may have a rule under every line
            header, _ = self._record(number, _PIPE)
            pads = len(header.cells) == len(markup.piped_cells(below))
            self._open(Table(header, self._context(number), pads, is_marked=True), _PIPE)
            return 1
        found = [mark for mark in _DELIMITERS if mark in text.strip(" ")]
        for delimiter in [self._current] if self._current in found else found:
            line, used = self._record(number, delimiter)
            above, is_apart = self._last.get(delimiter), is_ruled or self._current != delimiter
            role = _role_of(line.cells, above, is_apart, self._naming)
            if role is _Role.HEADER and not self._may_be_prose(line.cells, delimiter):
                pads = delimiter != _SPACES
                self._open(Table(line, self._context(number), pads, is_ruled), delimiter)
                return used
            if above and (delimiter == self._current or self._resumes(above, line, delimiter)):
                above.add(line)
                if role is not _Role.LINE and not above.is_marked:
                    above.rival = Table(line, above.context)
                    self._rivals.append(above.rival)
                self._current = delimiter
                return used
        self._take_stray(number)
        return 1

    def _open(self, table: Table, delimiter: str) -> None:
        self._tables.append(table)
        self._last[delimiter], self._current = table, delimiter

    def _record(self, number: int, delimiter: str) -> tuple[TableLine, int]:
        """The record that starts on this line, and how many lines it takes."""
        lines = self._lines[number - 1 : number - 1 + MAX_LINES_IN_A_RECORD]
        if delimiter == _PIPE:
            return TableLine(number, markup.piped_cells(lines[0])), 1
        cells, used = re.split(r" {2,}", lines[0].strip()), 1
        if delimiter != _SPACES:
            ended = (f"{line}\n" for line in lines)
            reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells, used = next(reader), reader.line_num
            except csv.Error:  # a quotation mark in prose, or a space after a quoted cell
                cells = lines[0].split(delimiter)
        return TableLine(number, list(map(markup.plain, cells))), used

    def _may_be_prose(self, cells: list[str], delimiter: str) -> bool:
        """Whether a line's delimiter may be mere punctuation. Then a header needs a key title."""
        is_weak = delimiter == _SPACES or (self._is_page and delimiter != _PIPE)
        return is_weak and not (any(map(is_key, cells)) and _titles_in(cells, self._naming))

    def _resumes(self, table: Table, line: TableLine, delimiter: str) -> bool:
        """Whether a line after a gap shows that it is the table's, and no prose."""
        if delimiter == _SPACES or len(line.cells) < 2:
            return False
        naming, (first, *rest) = self._naming, line.cells
        is_claim = naming.is_named(first) or any(is_value(cell, naming) for cell in rest)
        if self._is_page:
            return is_claim and self._lines[line.number - 1].lstrip().startswith(_PIPE)
        return is_claim or table.fits(line.cells)

    def _take_stray(self, number: int) -> None:
        """A name and values without the table's delimiter are a broken line of it."""
        text = self._lines[number - 1].strip()
        cells = re.split(r"\s*[\t|;,]\s*| {2,}", text)
        first, *rest = map(markup.plain, cells if cells[1:] else text.split())
        is_near = self._tables and (self._current or not self._is_page)
        is_named = self._naming.is_named(first)
        said = [cell for cell in rest if not is_blank(cell)]
        if is_near and is_named and said and all(is_value(cell, self._naming) for cell in said):
            fault = "the cells of the line are not separated as those of the header are"
            self._tables[-1].add(TableLine(number, [first, *rest], fault))
        elif self._current != _PIPE:  # Markdown's table goes on below a line without a pipe
            self._current = None
