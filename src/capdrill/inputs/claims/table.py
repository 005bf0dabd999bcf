"""Claims in Markdown, TSV or CSV tables: an agent on each line, a row of the matrix in each column.

A file may hold prose and several tables. A table runs from its header to the next header.
"""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.claims import Claim, ClaimSheet
from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import agent_name
from capdrill.core.rows import ROWS, SURFACES, Shape
from capdrill.inputs.claims import words
from capdrill.targets.catalog import built_in_names

MAX_LINES_IN_A_RECORD = 50

# In order of preference, for a table that has several.
_AGENT_COLUMNS = ("harness", "agent", "target", "provider", "id", "cli", "tool", "name")
_COLUMNS = (*_AGENT_COLUMNS, *words.ROW_NAMES, "version", "surface")
_REMARKS = ("", "note", "notes", "comment", "comments", "licence", "license", "terms", "modes")
_AGENT_TITLE = re.compile(r"((coding|ai|cli)_)?(harness(es)?|agents?|providers?)(_(name|id|cli))?")
_NAME = re.compile(r"[\w@/+.:-]+")
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_MARKUP = re.compile(r"\[(.+)\]\(.*\)|\*\*(.+)\*\*|\*(.+)\*|`(.+)`|\"(.+)\"")


@dataclass(frozen=True)
class _Header:
    delimiter: str
    # A name from _COLUMNS for each column; None for one that is not read.
    columns: tuple[str | None, ...]
    agent: str

    def values(self, cells: list[str]) -> dict[str, str]:
        """Row -> what a line says of it."""
        return {
            words.ROW_NAMES[name]: cell
            for name, cell in zip(self.columns, cells, strict=False)
            if name in words.ROW_NAMES and not words.is_blank(cell)
        }


def table_sheets(text: str, path: Path) -> list[ClaimSheet]:
    lines = text.split("\n")
    sheets: list[ClaimSheet] = []
    header: _Header | None = None
    at = 0
    while at < len(lines):
        line, where, used = lines[at], f"{path}:{at + 1}", 1
        if not (header and _fits(header, line)) and (found := _header(line, where)):
            header = found
        elif _heads_a_markdown_table(lines, at):
            header = None
            if rows := [
                cell for cell in _record([line], "|")[0] if words.folded(cell) in words.ROW_NAMES
            ]:
                words.warn(where, f"this table of {rows[0]!r} has no column of agents")
        elif header and not _RULE.fullmatch(line):
            cells, used = _record(lines[at : at + MAX_LINES_IN_A_RECORD], header.delimiter)
            sheets += _sheets(header, cells, where, f"{path.name}:{at + 1}")
        at += used
    return sheets


def _fits(header: _Header, line: str) -> bool:
    """Whether it is a line of this table, though its values may be names of columns too."""
    cells = _record([line], header.delimiter)[0]
    if len(cells) != len(header.columns):
        return False
    agent = cells[header.columns.index(header.agent)]
    if not _NAME.fullmatch(agent) or words.resembles(agent, _COLUMNS) or _is_agent_column(agent):
        return False
    values = header.values(cells).items()
    return all(ROWS[row].shape is Shape.TEXT or _is_value(row, cell) for row, cell in values)


def _heads_a_markdown_table(lines: list[str], at: int) -> bool:
    below = lines[at + 1] if at + 1 < len(lines) else ""
    starts_a_block = at == 0 or "|" not in lines[at - 1]
    return starts_a_block and "|" in below and bool(_RULE.fullmatch(below))


def _record(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The cells of the record that starts at the first line, and how many lines it takes."""
    if delimiter == "|":
        inner = re.sub(r"^\||(?<!\\)\|$", "", lines[0].strip())
        return [_plain(cell.replace("\\|", "|")) for cell in re.split(r"(?<!\\)\|", inner)], 1
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [_plain(cell) for cell in next(reader)], reader.line_num
    except csv.Error:  # a quotation mark in prose, or a space after a quoted cell
        return [_plain(cell) for cell in lines[0].split(delimiter)], 1


def _plain(cell: str) -> str:
    cell = cell.strip()
    while marked := _MARKUP.fullmatch(cell):
        cell = "".join(marked.groups("")).strip()
    return cell


def _header(line: str, where: str) -> _Header | None:
    for delimiter in "\t|;,":
        if delimiter in line and _is_header(cells := _record([line], delimiter)[0]):
            plain = any(words.folded(cell) in _AGENT_COLUMNS for cell in cells)
            columns = [
                "agent" if not plain and _is_agent_column(cell) else _column(cell, where)
                for cell in cells
            ]
            if not any(column in _AGENT_COLUMNS for column in columns):
                columns[0] = "agent"
            named = [words.ROW_NAMES.get(column, column) for column in columns if column]
            if twice := next((name for name in named if named.count(name) > 1), None):
                raise InputError(f"{where}: the column {twice!r} is given twice")
            agent = next(name for name in _AGENT_COLUMNS if name in columns)
            return _Header(delimiter, tuple(columns), agent)
    return None


def _is_header(cells: list[str]) -> bool:
    """A column of agents, or an empty corner above them, and a row. Either may be misspelt."""
    names = [words.folded(cell) for cell in cells]
    # `cli` and `resume` are values as well as column names.
    if "cli" in names[1:] or {"yes", "no", "none"} & set(names):
        return False
    if any(name in _AGENT_COLUMNS for name in names):
        return any(words.resembles(name, words.ROW_NAMES) for name in names)
    rows = [name for name in names if name in words.ROW_NAMES]
    if not rows:
        return False
    corner = not names[0] and len(names) > 1 and names[1] in rows
    near = (words.resembles(name, _AGENT_COLUMNS) or _is_agent_column(name) for name in names)
    return corner or any(near)


def _is_agent_column(cell: str) -> bool:
    return bool(_AGENT_TITLE.fullmatch(words.folded(cell)))


def _column(cell: str, where: str) -> str | None:
    if words.folded(cell) in _REMARKS:
        return None
    name = words.known_name(cell, _COLUMNS, where)
    if name is None:
        words.warn_unjudged(cell, where)
    return name


def _sheets(header: _Header, cells: list[str], where: str, source: str) -> list[ClaimSheet]:
    """The sheet on one line. Prose, subheadings, totals and empty rows have none."""
    width = len(header.columns)
    line = {name: cell for name, cell in zip(header.columns, cells, strict=False) if name}
    values = header.values(cells)
    if len(cells) == 1 < width:
        _refuse_other_separators(header, cells[0], where)
    if not values:
        return []
    if len(cells) != width and not any(map(_is_value, values, values.values())):
        name = line.get(header.agent, "")
        if not _NAME.fullmatch(name) or len(" ".join(cells).split()) > width + 2:
            return []  # prose that holds the delimiter
        if agent_name(re.split("[/@+]", name)[0]) not in built_in_names():
            words.warn(where, "this line has no value that a row can have")
            return []
    if words.folded(line.get(header.agent, "")) in ("total", "sum"):
        return []
    if any(cells[width:]):
        raise InputError(f"{where}: {len(cells)} cells, but the header has {width}")
    if words.is_blank(line.get(header.agent, "")):
        raise InputError(f"{where}: the line names no agent")

    selector = words.agent_selector(line[header.agent], where)
    given = {name: cell for name, cell in line.items() if not words.is_blank(cell)}
    surface = given.get("surface", selector.surface or "acp").lower()
    if surface not in SURFACES:
        raise InputError(f"{where}: unknown surface {surface!r}. {suggestion(surface, SURFACES)}")
    claims = tuple(
        Claim(row, value, source)
        for row, cell in values.items()
        if (value := words.claim_value(ROWS[row], [cell], where)) is not None
    )
    for claim in claims:  # or "about 8" would pass for a pattern
        is_pattern = claim.row == "auto_run" and claim.value and isinstance(claim.value, list)
        if is_pattern and not (cell := values[claim.row]).startswith("^"):
            raise InputError(f"{where}: auto_run takes a count or a ^pattern, not {cell!r}")
    version = given.get("version", selector.version)
    return [ClaimSheet(selector.name, source, claims, surface, version, profile=selector.profile)]


def _refuse_other_separators(header: _Header, line: str, where: str) -> None:
    cells = [_plain(cell) for cell in re.split(r"\s*[\t|;,]\s*|\s+", line.strip("| "))]
    values = header.values(cells)
    if (
        values
        and len(cells) <= len(header.columns)
        and all(map(_is_value, values, values.values()))
    ):
        raise InputError(f"{where}: the cells are not separated by {header.delimiter!r}, as above")


def _is_value(row: str, cell: str) -> bool:
    """Tells a line with too few or too many cells from prose that holds the delimiter."""
    if ROWS[row].shape in (Shape.GRID, Shape.TEXT):
        return cell.isdecimal()
    try:
        words.claim_value(ROWS[row], [cell], "")
    except InputError:
        return False
    return True
