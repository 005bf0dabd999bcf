"""Finds the tables of a file that may hold prose and several of them.

Markdown and HTML say where a table is. Delimited text does not, so there a table runs from a line
that looks like a header to the next such line.
"""

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

from capdrill.claims import markup, titles, words
from capdrill.claims.cells import is_value
from capdrill.claims.markup import Line
from capdrill.claims.naming import Naming
from capdrill.core.errors import InputError

MAX_LINES_IN_A_RECORD = 50

_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_PAGES = (".md", ".markdown", ".mdx")
_LABEL_WORDS = 5


@dataclass
class Grid:
    header: Line
    delimiter: str
    # A short line just above it, and the headings that it is under, nearest first.
    context: list[str]
    body: list[Line] = field(default_factory=list)


def grids_in(text: str, path: Path, naming: Naming) -> list[Grid]:
    return _Scanner(markup.without_comments(text), path, naming).scan()


class _Scanner:
    def __init__(self, text: str, path: Path, naming: Naming) -> None:
        self._lines, self._path, self._naming = text.split("\n"), path, naming
        self._page = markup.read_page(text)
        # On a page, a line with commas is far more often a sentence than a table's.
        self._is_page = bool(self._page.tables) or path.suffix.lower() in _PAGES
        self._grids: list[Grid] = []
        self._headings: list[tuple[int, str]] = []

    def scan(self) -> list[Grid]:
        number = 1
        while number <= len(self._lines):
            if heading := self._page.headings.get(number):
                self._headings = [*(h for h in self._headings if h[0] < heading[0]), heading]
            for table in self._page.tables.get(number, ()):
                self._take_table(table, number)
            number += 1 if heading or number in self._page.taken else self._take_text(number)
        return [grid for grid in self._grids if grid.body]

    def _context(self, start: int) -> list[str]:
        number = next((n for n in range(start - 1, 0, -1) if self._lines[n - 1].strip()), 0)
        is_text = number and number not in self._page.taken and number not in self._page.headings
        label = markup.plain(self._lines[number - 1]) if is_text else ""
        is_label = 0 < len(label.split()) <= _LABEL_WORDS and not _RULE.fullmatch(label)
        return [label] * is_label + [text for _, text in reversed(self._headings)]

    def _take_table(self, lines: list[Line], start: int) -> None:
        for line in lines:
            if line is lines[0] or self._is_titled(line.cells, "|"):
                self._grids.append(Grid(line, "|", self._context(start)))
            else:
                self._refuse_other_separators(line)
                self._grids[-1].body.append(line)

    def _take_text(self, number: int) -> int:
        """Returns how many lines it took."""
        text = self._lines[number - 1]
        if not text.strip() or _RULE.fullmatch(text):
            return 1
        for delimiter in (mark for mark in "\t|;," if mark in text):
            line, used = self._record(number, delimiter)
            if self._is_titled(line.cells, delimiter) or self._opens(line, used, delimiter):
                self._grids.append(Grid(line, delimiter, self._context(number)))
                return used
        if not self._grids:
            return 1
        line, used = self._record(number, self._grids[-1].delimiter)
        self._refuse_other_separators(line)
        if self._continues(line):
            self._grids[-1].body.append(line)
        return used

    def _record(self, number: int, delimiter: str) -> tuple[Line, int]:
        """The record that starts on this line, and how many lines it takes."""
        lines = self._lines[number - 1 : number - 1 + MAX_LINES_IN_A_RECORD] or [""]
        if delimiter == "|":
            return Line(number, markup.piped_cells(lines[0])), 1
        ended = (f"{line}\n" for line in lines)
        reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:  # a quotation mark in prose, or a space after a quoted cell
            cells, used = lines[0].split(delimiter), 1
        return Line(number, list(map(markup.plain, cells))), used

    def _is_titled(self, cells: list[str], delimiter: str) -> bool:
        """A title of agents beside rows, or a title of features beside agents."""
        has_features = any(map(titles.is_features, cells))
        others = (cell for cell in cells if not (has_features and titles.is_status(cell)))
        if len(cells) < 2 or any(words.tick(cell) is not None for cell in others):
            return False
        above, agents = self._above(cells, delimiter) or [], sum(map(self._naming.knows, cells))
        at, earlier = titles.agent_title(cells), titles.agent_title(above)
        if agents:
            # A line of the table above may start with an empty cell, and have its agent further on.
            is_line = earlier and agents == 1 and self._naming.knows(cells[earlier])
            is_turned = (has_features or titles.is_corner(cells[0])) and not is_line
            return is_turned and (not self._is_page or delimiter in "|\t")
        # `cli`, `agent` and `resume` are values as well as titles.
        if at is not None and (not above or at in (0, earlier)):
            may_be_prose = self._is_page and delimiter not in "|\t"
            is_loose = titles.is_agents(cells[at]) and not may_be_prose
            column = self._naming.column if is_loose else self._naming.firm_column
            return has_features or any(map(column, cells))
        continues_features = bool(above) and titles.is_features(above[1])
        return not cells[0] and bool(self._naming.firm_column(cells[1])) and not continues_features

    def _above(self, cells: list[str], delimiter: str) -> list[str] | None:
        """The header of the table that these cells would fit."""
        last = self._grids[-1] if self._grids else None
        fits = last and last.delimiter == delimiter and len(last.header.cells) == len(cells)
        return last.header.cells if last and fits else None

    def _opens(self, line: Line, used: int, delimiter: str) -> bool:
        """A header of any titles: it has no values, and agents are in it or below it."""
        cells, knows = line.cells, self._naming.knows
        if len(cells) < 2 or (self._is_page and delimiter not in "|\t") or knows(cells[0]):
            return False
        if any(is_value(cell, self._naming) and not self._naming.column(cell) for cell in cells):
            return False
        titled = titles.agent_title(cells) is not None or titles.is_corner(cells[0])
        after_a_gap = line.number == 1 or not self._lines[line.number - 2].strip(f" {delimiter}")
        if self._above(cells, delimiter) and not ((titled and cells[0]) or after_a_gap):
            return False
        number = line.number + used
        number += bool(_RULE.fullmatch("".join(self._lines[number - 1 : number])))
        below = self._record(number, delimiter)[0].cells
        if len(below) != len(cells) or not any(is_value(cell, self._naming) for cell in below):
            return False
        first_of_its_kind = not self._above(cells, delimiter)
        has_rows = any(
            self._naming.firm_column(cell) and not is_value(cell, self._naming)
            for cell in cells[1:]
        )
        named = any(map(knows, (*cells[1:], *below)))
        return (named and (titled or first_of_its_kind)) or has_rows or (titled and bool(cells[0]))

    def _continues(self, line: Line) -> bool:
        """Whether it is a line of the table above, and not prose that holds the delimiter."""
        cells, width = line.cells, len(self._grids[-1].header.cells)
        if len(cells) < 2:
            return False
        if any(is_value(cell, self._naming) for cell in cells[1:]) or (
            len(cells) == width and not self._is_page
        ):
            return True
        if self._naming.knows(cells[0]) or self._naming.firm_column(cells[0]):
            return len(cells) == width or len(" ".join(cells).split()) <= width + 2
        if all(len(cell.split()) == 1 for cell in cells) and not self._is_page:
            words.warn(f"{self._path}:{line.number}", "this line has no value that a row can have")
        return False

    def _refuse_other_separators(self, line: Line) -> None:
        if len(line.cells) != 1:
            return
        grid = self._grids[-1]
        cells = [markup.plain(cell) for cell in re.split(r"\s*[\t|;,]\s*|\s+", line.cells[0])]
        ticked = any(map(words.is_ticked, cells[1:]))
        if (
            1 < len(cells) <= len(grid.header.cells)
            and all(is_value(cell, self._naming) or words.is_blank(cell) for cell in cells[1:])
            and (self._naming.knows(cells[0]) or (ticked and not self._is_page))
            and not (self._is_page and self._naming.knows(line.cells[0]))
        ):
            cause = f"the cells are not separated by {grid.delimiter!r}, as above"
            raise InputError(f"{self._path}:{line.number}: {cause}")
