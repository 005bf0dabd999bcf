"""Agents' text stays text in a terminal, in Markdown and in XML."""

import html
import re
from collections.abc import Iterable, Sequence

from capdrill.core.untrusted import printable

# Forges turn these into links and mentions even when they are escaped, but never inside code.
_LINKED = re.compile(r"(?<!\S)(\S*(?:://|www\.|@\w|#\d)\S*)", re.IGNORECASE)
# An underscore inside a word is plain, which keeps row names readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]<>&~#$!]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w+-]+:)")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=.)])(?=[\s=-]|$)")


def flat(text: str) -> str:
    """All of the text, on one line that cannot drive a terminal."""
    return printable(" ".join(text.split()))


def bounded(text: str, most: int) -> str:
    return f"{text[:most]}[cut: {len(text) - most} characters]" if len(text) > most else text


def markdown_text(text: str) -> str:
    """One line of prose: no markup, link, mention or HTML comes of it."""
    parts = _LINKED.split(flat(text))
    parts[0::2] = [_MARKUP.sub(r"\\\g<0>", part).replace("|", "&#124;") for part in parts[0::2]]
    parts[1::2] = map(markdown_code, parts[1::2])
    return _OPENS_A_BLOCK.sub(r"\1\\\2", "".join(parts))


def markdown_code(text: str) -> str:
    """A code span. In a table it needs markdown_table, which looks after its pipes."""
    line = flat(text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""


def fenced(lines: Sequence[str]) -> list[str]:
    """A code block that nothing inside it can close."""
    text = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}text", *text.split("\n"), fence]


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The lines of a table whose cells are Markdown already."""
    return [
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (header, ["---"] * len(header), *rows)
    ]


def xml_text(text: str) -> str:
    """Text for an element or a quoted attribute, in XML or in HTML."""
    return html.escape(printable(text))
