"""The tables of a Markdown page, in its own syntax or in HTML, as lines of plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import Tag
    from markdown_it import MarkdownIt

# The widest span of an HTML cell that is taken at its word.
_MOST_SPANNED = 100
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_MARKUP = re.compile(r"[*_`\[<&\\]")
_FOOTNOTE = re.compile(r"<sup\b.*?</sup>|\[\^[^\]]*\]|(?<=\S)\[\d+\]$|[¹²³⁰⁴-⁹†‡]", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]+)\]\[[^\[\]]*\]")


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    # The last line of the file that it takes.
    end: int


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def tables_in(text: str) -> dict[int, Table]:
    """By the line on which each starts."""
    found = dict(_html_tables(text)) if "<table" in text.lower() else {}
    if "|" in text:
        lines = text.split("\n")
        rows: list[Line] = []
        for token in _parser().parse(text):
            if token.type == "table_open" and token.map:
                rows = []
                found[token.map[0] + 1] = Table(rows, token.map[1])
            elif token.type == "tr_open" and token.map:
                # From the source, since the parser drops the cells that a line has too many.
                line = re.sub(r"^[\s>]*(?:[-*+] +(?=\|))?", "", lines[token.map[0]])
                rows.append(Line(token.map[0] + 1, piped_cells(line)))
    return found


def piped_cells(line: str) -> list[str]:
    from markdown_it.rules_block.table import escapedSplit

    cells = escapedSplit(line.strip())
    # In ` | a | b`, the first pipe follows an empty corner, and frames nothing.
    framed = cells[0] == "" and (cells[-1] == "" or line.startswith("|"))
    return [plain(cell) for cell in cells[framed : len(cells) - (cells[-1] == "")]]


def plain(cell: str) -> str:
    """Without emphasis, links and footnote marks. A picture is its description, if it is alone."""
    cell = cell.strip()
    if cell.startswith("^"):  # a pattern, whose stars and backslashes are its own
        return cell
    if not cell.startswith("`^"):
        cell = _LINK.sub(r"\1", _FOOTNOTE.sub("", cell))
    if _MARKUP.search(cell):
        tokens = _parser().parseInline(cell)[0].children or []
        shown = (
            " " if token.content.lower().startswith("<br") else token.content
            for token in tokens
            if token.type in ("text", "code_inline") or token.content.lower().startswith("<br")
        )
        pictures = [token.content for token in tokens if token.type == "image"]
        pictures += re.findall(r"""<img\b[^>]*\balt=["']([^"']*)""", cell)
        # A picture without words is still no blank.
        unnamed = "a picture" if re.search(r"!\[|<img\b", cell) else ""
        cell = "".join(shown).strip() or " ".join(pictures).strip() or unnamed
    return re.sub(r'^"(.+)"$', r"\1", cell.strip()).strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands read no table

    return MarkdownIt("commonmark").enable("table")


def _html_tables(text: str) -> Iterator[tuple[int, Table]]:
    from bs4 import BeautifulSoup

    for table in BeautifulSoup(text, "html.parser").find_all("table"):
        rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
        if lines := list(_html_lines(rows)):
            yield table.sourceline or 1, Table(lines, lines[-1].number)


def _html_lines(rows: "list[Tag]") -> Iterator[Line]:
    """A cell that spans several places stands in each. One that spans a line is a subheading."""
    placed: dict[int, dict[int, str]] = {}
    for at, row in enumerate(rows):
        own, cells = placed.setdefault(at, {}), row.find_all(["th", "td"], recursive=False)
        for cell in cells:
            text = plain(" ".join(cell.decode_contents().split()))
            first = next(column for column in range(len(own) + 1) if column not in own)
            across = range(first, first + (_span(cell, "colspan") if len(cells) > 1 else 1))
            for below in range(at, at + _span(cell, "rowspan")):
                placed.setdefault(below, {}).update(dict.fromkeys(across, text))
        yield Line(row.sourceline or 1, [own.get(n, "") for n in range(max(own, default=0) + 1)])


def _span(cell: "Tag", name: str) -> int:
    written = str(cell.get(name, ""))[:9]
    return min(max(int(written), 1), _MOST_SPANNED) if written.isdecimal() else 1
