"""Text that fits a terminal, and is the same text in a pipe. Lines wrap; nothing is cut."""

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TextIO

from capdrill.core.history import NONCE
from capdrill.core.untrusted import printable
from capdrill.reports.escape import flat

WIDTH = 100
GAP = 2

# Colour only repeats what the words say.
_COLOURS = (
    (re.compile(r"\[over\]|\boverclaimed\b"), "1;31"),
    (re.compile(r"\[under\]|\bunderclaimed\b"), "36"),
    (re.compile(r"(?<![.\w])unknown\b|\b(?:FAKE|LIVE|WEAKER)\b"), "33"),
    (NONCE, "7"),
)


def echo(lines: Iterable[str], stream: TextIO | None = None) -> None:
    text, stream = printable("\n".join(lines)), stream or sys.stdout
    if stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        for pattern, colour in _COLOURS:
            text = pattern.sub(f"\x1b[{colour}m\\g<0>\x1b[0m", text)
    print(text, file=stream, flush=True)


def wrap(text: str, first: str = "", width: int = WIDTH) -> list[str]:
    """Wrap text after a prefix, with its further lines hanging below it."""
    line, room = flat(text), max(width - len(first), 1)
    pieces = [line] if len(line) <= room else textwrap.wrap(line, room, break_on_hyphens=False)
    hanging = " " * len(first)
    return [(hanging if n else first) + piece for n, piece in enumerate(pieces)]


def side_by_side(columns: Sequence[Sequence[str]], widths: Sequence[int]) -> list[str]:
    """One row of a table, from the lines of each of its cells."""
    wrapped = [
        [piece for line in lines for piece in wrap(line, width=width)]
        for lines, width in zip(columns, widths, strict=True)
    ]
    return [
        (" " * GAP).join(map(str.ljust, pieces, widths)).rstrip()
        for pieces in zip_longest(*wrapped, fillvalue="")
    ]


def fit(widths: Sequence[int], room: int = WIDTH) -> list[int]:
    """Narrow the widest columns until all of them fit."""
    room -= GAP * (len(widths) - 1)
    cap = next((cap for cap in range(room, 0, -1) if sum(min(w, cap) for w in widths) <= room), 1)
    return [min(width, cap) for width in widths]


def section(title: str, lines: Iterable[str]) -> Iterator[str]:
    """A titled block, or nothing if it has no lines."""
    if body := list(lines):
        yield from ("", title, *body)
