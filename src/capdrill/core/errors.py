"""The ways in which capdrill declines to answer, and its exit codes."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    BROKEN = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    CRASHED = 70
    INTERRUPTED = 130

    @classmethod
    def worst(cls, exits: Iterable["Exit"]) -> "Exit":
        """A fault that is certain outranks a doubt."""
        found = set(exits)
        return next((each for each in (cls.BROKEN, cls.UNKNOWN) if each in found), cls.OK)

    @property
    def result(self) -> str:
        return {Exit.OK: "pass", Exit.BROKEN: "fail"}.get(self, "unknown")

    @property
    def headline(self) -> str:
        return "COULD NOT TELL" if self is Exit.UNKNOWN else self.result.upper()


class InputError(Exception):
    """Bad usage or a bad file. The message stands alone: file, line and cause."""


class Inconclusive(Exception):
    """A drill could not tell. The message becomes the reason of its unknown cells."""


class CannotStart(Inconclusive):
    """The sandbox has no such program, or may not execute it."""


class NotUnderstood(Inconclusive):
    """The agent rejected a flag or a call. It may be absent, but also renamed or mistyped."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest name, or else all of them."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from: {', '.join(sorted(names.values()))}."
