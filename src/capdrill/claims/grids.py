"""Finds the tables of a file that may hold prose and several of them.

A table starts at a header: the first row of an HTML table, the line above a rule such as `|---|`,
or a line of titles. It has the lines that follow with the same delimiter, wherever a page puts
them: in a quotation, a list, a block of code or a tag.
"""

import csv
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.claims import markup, titles, words
from capdrill.claims.cells import is_value
from capdrill.claims.markup import Line
from capdrill.claims.naming import Naming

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
class Grid:
    header: Line
    # A short line just above it, and the headings that it is under, nearest first.
    context: list[str]
    # Whether a line may leave out its last cells. If not, a short one may lack any of them.
    pads: bool
    body: list[Line] = field(default_factory=list)

    def add(self, line: Line) -> None:
        width = len(self.header.cells)
        if any(line.cells[width:]) or (len(line.cells) < width and not self.pads):
            fault = f"the line has {len(line.cells)} cells, but the header has {width}"
            line = replace(line, fault=fault)
        self.body.append(line)


def grids_in(text: str, path: Path, naming: Naming) -> list[Grid]:
    return _Scanner(text, path, naming).scan()


class _Scanner:
    def __init__(self, text: str, path: Path, naming: Naming) -> None:
        self._page, self._naming = markup.read_page(text, path), naming
        self._lines = [_MARGIN.sub("", line.translate(_DRAWN)) for line in self._page.lines]
        self._is_page = path.suffix.lower() in PAGES
        self._grids: list[Grid] = []
        self._headings: list[tuple[int, str]] = []
        # The last table of each delimiter, and the delimiter of the one that no gap has ended.
        self._last: dict[str, Grid] = {}
        self._current: str | None = None

    def scan(self) -> list[Grid]:
        number = 1
        while number <= len(self._lines):
            if heading := self._page.headings.get(number):
                self._headings = [*(h for h in self._headings if h[0] < heading[0]), heading]
            for header, *lines in self._page.html_tables.get(number, ()):
                self._take_html(header, lines, self._context(number))
            number += self._take_text(number)
        return [grid for grid in self._grids if grid.body]

    def _context(self, start: int) -> list[str]:
        number = next((n for n in range(start - 1, 0, -1) if self._lines[n - 1].strip()), 0)
        text = self._lines[number - 1] if number and number not in self._page.headings else ""
        headings = [heading for _, heading in reversed(self._headings)]
        if _RULE.fullmatch(text) or re.search(r"[|\t]|</t[dhr]>|```", text):
            return headings
        label = markup.plain(text)
        return [label, *headings] if 0 < len(label.split()) <= _LABEL_WORDS else headings

    def _take_html(self, header: Line, lines: list[Line], context: list[str]) -> None:
        self._grids.append(Grid(header, context, pads=True))
        for line in lines:
            if self._is_header(line.cells, self._grids[-1], after_a_gap=False):
                self._grids.append(Grid(line, context, pads=True))
            else:
                self._grids[-1].add(line)

    def _take_text(self, number: int) -> int:
        """Returns how many lines it took."""
        text, below = self._lines[number - 1], "".join(self._lines[number : number + 1])
        if _RULE.fullmatch(text):
            return 1
        if not text.strip(" \t,;") or _NO_RECORD.match(text):
            self._current = None
            return 1
        if _PIPE in text and _PIPE in below and _RULE.fullmatch(below) and self._current != _PIPE:
            header, _ = self._record(number, _PIPE)
            self._open(header, _PIPE, pads=len(header.cells) == len(markup.piped_cells(below)))
            return 1
        found = [mark for mark in _DELIMITERS if mark in text.strip(" ")]
        for delimiter in [self._current] if self._current in found else found:
            line, used = self._record(number, delimiter)
            if self._starts_a_table(line.cells, delimiter):
                self._open(line, delimiter, pads=delimiter != _SPACES)
                return used
            if self._continues(line, delimiter):
                self._last[delimiter].add(line)
                self._current = delimiter
                return used
        self._take_stray(number)
        return 1

    def _open(self, header: Line, delimiter: str, pads: bool) -> None:
        self._grids.append(Grid(header, self._context(header.number), pads))
        self._last[delimiter], self._current = self._grids[-1], delimiter

    def _record(self, number: int, delimiter: str) -> tuple[Line, int]:
        """The record that starts on this line, and how many lines it takes."""
        lines = self._lines[number - 1 : number - 1 + MAX_LINES_IN_A_RECORD]
        if delimiter == _PIPE:
            return Line(number, markup.piped_cells(lines[0])), 1
        cells, used = re.split(r" {2,}", lines[0].strip()), 1
        if delimiter != _SPACES:
            ended = (f"{line}\n" for line in lines)
            reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells, used = next(reader), reader.line_num
            except csv.Error:  # a quotation mark in prose, or a space after a quoted cell
                cells = lines[0].split(delimiter)
        return Line(number, list(map(markup.plain, cells))), used

    def _starts_a_table(self, cells: list[str], delimiter: str) -> bool:
        may_be_prose = delimiter == _SPACES or (self._is_page and delimiter != _PIPE)
        if may_be_prose and not (any(map(titles.is_key, cells)) and self._names_in(cells)):
            return False
        return self._is_header(cells, self._last.get(delimiter), self._current != delimiter)

    def _is_header(self, cells: list[str], above: Grid | None, after_a_gap: bool) -> bool:
        has_features = any(map(titles.is_features, cells))
        others = (cell for cell in cells if not (has_features and titles.is_status(cell)))
        if len(cells) < 2 or self._naming.knows(cells[0]) or any(map(words.is_ticked, others)):
            return False
        names = self._names_in(cells)
        fits = above is not None and len(above.header.cells) == len(cells)
        if above is None or (after_a_gap and not fits):
            return any(map(titles.is_key, cells)) or bool(names)
        # In a line of the table above, this cell holds an agent or a feature.
        at = next((n for n, title in enumerate(above.header.cells) if titles.is_key(title)), 0)
        key = "".join(cells[at : at + 1])
        names_one_agent = len(names) == 1 and self._naming.knows(names[0])
        if fits and not after_a_gap and names_one_agent and not titles.is_features(key):
            return False  # a setting and its value, as in `--agent | codex`
        if fits and above.body and not after_a_gap:  # "Provider" and "Tools" are features too
            return bool(names) and (titles.is_features(key) or titles.is_agents(key))
        if not key:
            return at == 0 and bool(names)
        if titles.is_key(key):
            return bool(names) or after_a_gap
        is_named = self._naming.knows(key) or self._naming.column(key)
        has_titles = not all(is_value(name, self._naming) for name in names)  # `resume` is both
        return has_titles and not is_named and (after_a_gap or not fits)

    def _names_in(self, cells: list[str]) -> list[str]:
        naming = self._naming
        return [
            c for c in cells[1:] if naming.column(c) or naming.knows(c) or titles.is_features(c)
        ]

    def _continues(self, line: Line, delimiter: str) -> bool:
        """After a gap, a line must show that it is the table's, and no prose."""
        if delimiter == self._current:
            return True
        if delimiter not in self._last or delimiter == _SPACES or len(line.cells) < 2:
            return False
        first, *rest = line.cells
        is_named = self._naming.knows(first) or self._naming.column(first)
        is_claim = bool(is_named) or any(is_value(cell, self._naming) for cell in rest)
        if self._is_page:
            return is_claim and self._lines[line.number - 1].lstrip().startswith(_PIPE)
        return is_claim or len(line.cells) == len(self._last[delimiter].header.cells)

    def _take_stray(self, number: int) -> None:
        """A name and values without the table's delimiter are a broken line of it."""
        text = self._lines[number - 1].strip()
        cells = re.split(r"\s*[\t|;,]\s*| {2,}", text)
        first, *rest = map(markup.plain, cells if cells[1:] else text.split())
        is_near = self._grids and (self._current or not self._is_page)
        is_named = self._naming.knows(first) or self._naming.column(first)
        said = [cell for cell in rest if not words.is_blank(cell)]
        if is_near and is_named and said and all(is_value(cell, self._naming) for cell in said):
            fault = "the cells of the line are not separated as those of the header are"
            self._grids[-1].add(Line(number, [first, *rest], fault))
        elif self._current != _PIPE:  # Markdown's table goes on below a line without a pipe
            self._current = None
