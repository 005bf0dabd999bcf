"""Limits on what is kept of a history, so that one of any size can be judged in little memory."""

from collections.abc import Sequence
from typing import TypeVar

from capdrill.core.jsondata import Json
from capdrill.core.untrusted import one_line, redact

NAMED = 10

K = TypeVar("K")
V = TypeVar("V")


def short(value: Json) -> str | None:
    """A string or number from outside, cut to a size that is safe to keep and to print."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    return one_line(redact(str(value)[:1000])) or None


def listing(names: Sequence[Json]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(str(short(name)) for name in names[:NAMED]) + more


def identity(value: Json) -> str:
    """An id as a key: 1 and "1" stay apart, and a list cannot raise."""
    return ascii(value)[:500]


def keep(table: dict[K, V], key: K, value: V, limit: int = 1000) -> V | None:
    """Make an entry the newest, and return the oldest if that had to go."""
    table.pop(key, None)
    table[key] = value
    return table.pop(next(iter(table))) if len(table) > limit else None
