"""Lines and tables that fit a terminal, and are the same text in a pipe.

Lines wrap, and nothing is cut. A view says what its words mean, and colour only repeats that.
rich is given nothing but `Text`, so no agent's words are read as markup.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from capdrill.core.history import NONCE
from capdrill.core.untrusted import printable
from capdrill.reports.escape import flat

WIDTH = 100
GAP = 2

TerminalLine = str | Text

_STYLES = {
    "overclaimed": "bold red",
    "underclaimed": "cyan",
    "lost": "bold red",
    "repaired": "cyan",
    "unknown": "yellow",
    "caveat": "yellow",
    "nonce": "reverse",
}
# It only lays out and colours. `echo` prints, since rich would end a closed pipe with exit 1.
_CONSOLE = Console(width=WIDTH, height=1, force_terminal=True, color_system="standard")


def styled(text: str, meaning: str = "") -> Text:
    """Text on one line, in the colour of its meaning if that has one."""
    return Text.styled(flat(text), _STYLES.get(meaning, ""))


def quoted(text: str) -> Text:
    """Words from the evidence, with their nonces marked."""
    words = styled(text)
    words.highlight_regex(NONCE.pattern, _STYLES["nonce"])
    return words


def echo(lines: Iterable[TerminalLine], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    colours = stream.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
    shown = (
        _coloured(line) if colours and isinstance(line, Text) else printable(str(line))
        for line in lines
    )
    print("\n".join(shown), file=stream, flush=True)


def _coloured(line: Text) -> str:
    return "".join(
        style.render(printable(text)) if style else printable(text)
        for text, style, _ in line.render(_CONSOLE)
    )


def hanging(text: TerminalLine, first: TerminalLine = "") -> list[Text]:
    """Text that wraps after a prefix, with its further lines hanging below it."""
    words, prefix = _as_text(text), Text.assemble(first)
    room = max(WIDTH - prefix.cell_len, 1)
    if words.cell_len <= room:
        return [prefix + words]
    head, *rest = map(_trimmed, words.wrap(_CONSOLE, room, overflow="fold"))
    return [prefix + head, *(Text(" " * prefix.cell_len) + line for line in rest)]


def wrap(text: str, first: str = "") -> list[str]:
    """The same as `hanging`, for words that have no colour."""
    return [line.plain for line in hanging(text, first)]


def column_widths(rows: Sequence[Sequence[TerminalLine]], room: int = WIDTH) -> list[int]:
    """Each column as wide as its widest line, with the widest narrowed until all of them fit."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    room -= GAP * (len(widths) - 1)
    cap = next((cap for cap in range(room, 0, -1) if sum(min(w, cap) for w in widths) <= room), 1)
    return [min(width, cap) for width in widths]


def width_of(cell: TerminalLine) -> int:
    return max(line.cell_len for line in _as_text(cell).split()) or 1


def table(
    rows: Sequence[Sequence[TerminalLine]], widths: Sequence[int] = (), indent: int = 0
) -> Iterator[Text]:
    """The lines of a table without rules. Tables that are given the same widths line up."""
    widths = widths or column_widths(rows, WIDTH - indent)
    columns = (Column(width=width, overflow="fold") for width in widths)
    grid = Table.grid(*columns, padding=(0, GAP, 0, 0))
    for row in rows:
        grid.add_row(*map(_as_text, row))
    for segments in _CONSOLE.render_lines(grid, pad=False):
        pieces = ((text, style or "") for text, style, _ in segments)
        yield _trimmed(Text.assemble(" " * indent, *pieces))


def section(title: str, lines: Iterable[TerminalLine]) -> Iterator[TerminalLine]:
    """A titled block, or nothing if it has no lines."""
    if body := list(lines):
        yield from ("", title, *body)


def _as_text(words: TerminalLine) -> Text:
    return words if isinstance(words, Text) else styled(words)


def _trimmed(line: Text) -> Text:
    line.rstrip()
    return line
