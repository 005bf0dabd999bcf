"""What a page in Markdown or HTML shows: its headings, its HTML tables and the text of a cell."""

import re
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from typing import TYPE_CHECKING

from capdrill.core.errors import InputError
from capdrill.core.limits import NESTING, VALUES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

TABLE_TAG = re.compile(r"</?(?:table|t[dhr])\b[^<>]*>", re.IGNORECASE)

# The widest span of an HTML cell that is taken at its word.
_MOST_SPANNED = 100
_COMMENT = re.compile(r"`[^`\n]+`|<!--.*?(-->|\Z)", re.DOTALL)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]*>(.*?)</h\1>", re.IGNORECASE)
# Markdown's code, and every tag but a table's, so that none of them can hide a table.
_NO_TABLE = re.compile(rf"`[^`\n]+`|(?!{TABLE_TAG.pattern})<", re.IGNORECASE)
# A picture, or a tag that may show as one.
_SHOWN = re.compile(r"!\[|<(?!/|!--|(?:br|p|b|div|center|small|a)\s*/?>)", re.IGNORECASE)
_MARKUP = re.compile(r"[*_`\[<&\\]")
_FOOTNOTE = re.compile(
    r"<sup\b[ -~]*?</sup>|\[\^[^\]]*\]|(?<=\S)\[\d+\]$|[¹²³⁰⁴-⁹†‡]", re.IGNORECASE
)
_LINK = re.compile(r"!?\[([^\[\]]+)\]\[[^\[\]]*\]")


@dataclass(frozen=True)
class TableLine:
    """One line of a table, as the text of its cells."""

    number: int
    cells: list[str]
    # Why its cells cannot be put under their titles, if they cannot.
    fault: str = ""


@dataclass(frozen=True)
class ShownPage:
    """What a reader of a file sees."""

    # Without what is commented out.
    lines: list[str]
    # By line: a heading's level and text.
    headings: dict[int, tuple[int, str]]
    # By the line on which they start.
    html_tables: dict[int, list[list[TableLine]]]


def read_page(text: str, path: Path) -> ShownPage:
    headings: dict[int, tuple[int, str]] = {}
    html: set[int] = set()
    tokens = _parser(inline=False).parse(text)
    for at, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open":
            headings[start + 1] = int(token.tag[1]), plain(tokens[at + 1].content)
        elif token.type == "html_block":
            html.update(range(start, end))

    def hidden(comment: re.Match[str]) -> str:
        in_html = ".htm" in path.suffix.lower() or text.count("\n", 0, comment.start()) in html
        return "\n" * comment[0].count("\n") if in_html and comment[1] else comment[0]

    shown = _COMMENT.sub(hidden, text)
    lines = shown.split("\n")
    for at in html:
        if found := _HTML_HEADING.search(lines[at]):
            headings[at + 1] = int(found[1]), plain(found[2])
    return ShownPage(lines, headings, _HtmlTables(path).read(shown))


def piped_cells(line: str) -> list[str]:
    from markdown_it.rules_block.table import escapedSplit

    cells = escapedSplit(line.strip())
    # In ` | a | b`, the first pipe follows an empty corner, and frames nothing.
    opens = cells[0] == "" and (cells[-1] == "" or line.startswith("|"))
    if cells[-1] == "":
        cells = cells[:-1]
    return [plain(cell) for cell in (cells[1:] if opens else cells)]


def plain(cell: str) -> str:
    """A cell's text has no emphasis, link or footnote mark. A picture alone is its description."""
    cell = cell.strip()
    if cell.startswith("^"):  # a pattern, whose stars and backslashes are its own
        return cell
    if not cell.startswith("`^"):
        cell = _LINK.sub(r"\1", _FOOTNOTE.sub("", cell).strip() or cell)
    if _MARKUP.search(cell):
        tokens = _parser(inline=True).parseInline(cell)[0].children or []
        shown = (
            " " if token.content.lower().startswith("<br") else token.content
            for token in tokens
            if token.type in ("text", "code_inline") or token.content.lower().startswith("<br")
        )
        pictures = [token.content for token in tokens if token.type == "image"]
        pictures += re.findall(r"""<img\b[^>]*\balt=["']([^"']*)""", cell)
        # A picture without words keeps its source, by which a policy can say what it means.
        unnamed = cell if _SHOWN.search(cell) else ""
        cell = "".join(shown).strip() or " ".join(pictures).strip() or unnamed
    return re.sub(r'^"(.+)"$', r"\1", cell.strip()).strip()


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands read no table

    parser = MarkdownIt("commonmark").enable("table")
    return parser if inline else parser.disable("inline")


@dataclass
class _HtmlCell:
    across: int
    down: int
    pieces: list[str] = field(default_factory=list)


@dataclass
class _HtmlTable:
    start: int
    # Each with its line.
    rows: list[tuple[int, list[_HtmlCell]]] = field(default_factory=list)
    open_cell: _HtmlCell | None = None

    def lines(self) -> list[TableLine]:
        """A cell that spans several places stands in each. One that spans a row is a subheading."""
        placed: list[dict[int, str]] = [{} for _ in self.rows]
        for at, (_, cells) in enumerate(self.rows):
            column = 0
            for cell in cells:
                while column in placed[at]:
                    column += 1
                across = range(column, column + (cell.across if len(cells) > 1 else 1))
                text = plain(" ".join("".join(cell.pieces).split()))
                for row in placed[at : at + cell.down]:
                    row.update(dict.fromkeys(across, text))
        return [
            TableLine(number, [row.get(column, "") for column in range(max(row) + 1)])
            for (number, _), row in zip(self.rows, placed, strict=True)
            if row
        ]


class _HtmlTables(HTMLParser):
    """As in a browser, a cell or a row ends where the next one begins."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._places = 0
        self._tables: list[_HtmlTable] = []
        self._open: list[_HtmlTable] = []

    def read(self, text: str) -> dict[int, list[list[TableLine]]]:
        self.feed(_NO_TABLE.sub(lambda found: found[0].replace("<", "&lt;"), text))
        self.close()
        found: dict[int, list[list[TableLine]]] = {}
        for table in self._tables:
            if lines := table.lines():
                found.setdefault(table.start, []).append(lines)
        return found

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        number = self.getpos()[0]
        if tag == "table":
            if len(self._open) == NESTING:
                raise InputError(f"{self._path}:{number}: nested more than {NESTING} levels deep")
            self.handle_data("<table>")  # a cell that holds one is no blank
            self._tables.append(_HtmlTable(number))
            self._open.append(self._tables[-1])
        elif self._open:
            table, spans = self._open[-1], dict(attrs)
            table.open_cell = None
            if tag == "tr" or not table.rows:
                table.rows.append((number, []))
            if tag != "tr":
                table.open_cell = _HtmlCell(
                    _span(spans.get("colspan")), _span(spans.get("rowspan"))
                )
                table.rows[-1][1].append(table.open_cell)
                self._places += table.open_cell.across * table.open_cell.down
        if self._places > VALUES:
            raise InputError(f"{self._path}:{number}: more than {VALUES} cells")

    def handle_endtag(self, tag: str) -> None:
        if self._open:
            self._open[-1].open_cell = None
            if tag == "table":
                self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._open and (cell := self._open[-1].open_cell):
            cell.pieces.append(data)


def _span(written: str | None) -> int:
    digits = re.match(r"\s*([1-9]\d{0,8})", written or "")
    return min(int(digits[1]), _MOST_SPANNED) if digits else 1
