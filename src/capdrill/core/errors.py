"""The ways in which capdrill declines to answer, and its exit codes."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    BROKEN = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    INTERRUPTED = 130


class InputError(Exception):
    """Bad usage or a bad file. The message stands alone: file, line and cause."""


class Inconclusive(Exception):
    """A drill could not tell. The message becomes the reason of its unknown cells."""


class NotUnderstood(Inconclusive):
    """A CLI rejected its command line. A flag may be absent, but also renamed or mistyped."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest name, or else all of them."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from: {', '.join(sorted(names.values()))}."
