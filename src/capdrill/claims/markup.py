"""The tables of a Markdown page, in its own syntax or in HTML, as lines of plain text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import Tag
    from markdown_it import MarkdownIt

# The widest span of an HTML cell that is taken at its word.
_MOST_SPANNED = 100
_COMMENT = re.compile(r"^ {0,3}<!--.*?-->", re.DOTALL | re.MULTILINE)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^>]*>(.*?)</h\1>", re.IGNORECASE)
# Markdown's code, and a section such as <![x]>, for which Python's parser rejects a whole page.
_NO_TAG = re.compile(r"`[^`\n]+`|<!\[")
_INNER_CELL = re.compile(r"<(?:t[dhr]|table)\b")
# A picture, or a tag that may show as one.
_SHOWN = re.compile(r"!\[|<(?!/|!--|(?:br|p|b|div|center|small|a)\s*/?>)", re.IGNORECASE)
_MARKUP = re.compile(r"[*_`\[<&\\]")
_FOOTNOTE = re.compile(r"<sup\b.*?</sup>|\[\^[^\]]*\]|(?<=\S)\[\d+\]$|[¹²³⁰⁴-⁹†‡]", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]+)\]\[[^\[\]]*\]")


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]


@dataclass
class Page:
    # Each of these by the line on which it starts.
    tables: dict[int, list[list[Line]]] = field(default_factory=lambda: defaultdict(list))
    # A heading's level and text.
    headings: dict[int, tuple[int, str]] = field(default_factory=dict)
    # The lines that tables take.
    taken: set[int] = field(default_factory=set)


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def read_page(text: str) -> Page:
    page, lines = Page(), text.split("\n")
    if "<table" not in text.lower() and "|" not in text:
        return page
    for start, rows in _html_tables(text) if "<table" in text.lower() else ():
        page.tables[start].append(rows)
        page.taken.update(range(start, rows[-1].number + 1))
    rows, tokens = [], _parser().parse(text)
    for at, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "table_open":
            page.tables[start + 1].append(rows := [])
            page.taken.update(range(start + 1, end + 1))
        elif token.type == "tr_open":
            # From the source, since the parser drops the cells that a line has too many.
            line = re.sub(r"^[\s>]*(?:[-*+] +(?=\|))?", "", lines[start])
            rows.append(Line(start + 1, piped_cells(line)))
        elif token.type == "heading_open":
            page.headings[start + 1] = int(token.tag[1]), plain(tokens[at + 1].content)
        elif token.type == "html_block":
            for number in range(start, end):
                if found := _HTML_HEADING.search(lines[number]):
                    page.headings[number + 1] = int(found[1]), plain(found[2])
    return page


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
        cell = _LINK.sub(r"\1", _FOOTNOTE.sub("", cell).strip() or cell)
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
        unnamed = "a picture" if _SHOWN.search(cell) else ""
        cell = "".join(shown).strip() or " ".join(pictures).strip() or unnamed
    return re.sub(r'^"(.+)"$', r"\1", cell.strip()).strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands read no table

    return MarkdownIt("commonmark").enable("table")


def _html_tables(text: str) -> Iterator[tuple[int, list[Line]]]:
    from bs4 import BeautifulSoup

    html = _NO_TAG.sub(lambda found: found[0].replace("<", "&lt;"), text)
    for table in BeautifulSoup(html, "html.parser").find_all("table"):
        rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
        if lines := list(_html_lines(rows)):
            yield table.sourceline or 1, lines


def _html_lines(rows: "list[Tag]") -> Iterator[Line]:
    """A cell that spans several places stands in each. One that spans a line is a subheading."""
    placed: dict[int, dict[int, str]] = {}
    for at, row in enumerate(rows):
        own = placed.setdefault(at, {})
        cells = [cell for cell in row.find_all(["th", "td"]) if cell.find_parent("tr") is row]
        for cell in cells:
            # Without its end tag, a cell holds all those that follow it.
            text = plain(" ".join(_INNER_CELL.split(cell.decode_contents())[0].split()))
            first = next(column for column in range(len(own) + 1) if column not in own)
            across = range(first, first + (_span(cell, "colspan") if len(cells) > 1 else 1))
            for below in range(at, at + _span(cell, "rowspan")):
                placed.setdefault(below, {}).update(dict.fromkeys(across, text))
        yield Line(row.sourceline or 1, [own.get(n, "") for n in range(max(own, default=0) + 1)])


def _span(cell: "Tag", name: str) -> int:
    written = str(cell.get(name, ""))[:9]
    return min(max(int(written), 1), _MOST_SPANNED) if written.isdecimal() else 1
