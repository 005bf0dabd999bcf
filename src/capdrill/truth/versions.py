"""The order of an agent's versions, for npm's and PyPI's alike."""

import re
from functools import lru_cache
from typing import TypeAlias

Order: TypeAlias = tuple[tuple[int, ...], int, tuple[tuple[int, int, str], ...]]

_VERSION = re.compile(r"v?((?:\d{1,18}\.)*\d{1,18})([^+]*)(?:\+.*)?", re.DOTALL)


def release_of(version: str) -> tuple[int, ...]:
    """Its numbers, without the zeros at the end. `version` may be no version: then none."""
    match = _VERSION.fullmatch(version)
    return tuple(map(int, re.sub(r"(\.0+)+$", "", match[1]).split("."))) if match else ()


def order(version: str) -> Order:
    """A sort key. Any label but PyPI's `.post` marks a pre-release."""
    match = _VERSION.fullmatch(version)
    words = re.findall(r"\d{1,18}|[a-z]+", (match[2] if match else version).lower())
    label = tuple((0, int(word), "") if word.isdigit() else (1, 0, word) for word in words)
    stage = 1 if not words else 2 if words[0] == "post" else 0
    return release_of(version), stage, label


@lru_cache(maxsize=4096)
def place(version: str) -> tuple[Order, str]:
    """Equal for two spellings of one release. A local build comes just after its release."""
    return order(version), version.partition("+")[2]
