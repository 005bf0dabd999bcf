"""The one order of versions: semantic versioning's for npm, and PEP 440's for PyPI.

A label after a hyphen is npm's, since PyPI's normal form has none. A version may also be
read from what a command line prints, such as `codex-cli 0.177.3`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

_VERSION = re.compile(r"v?(?:(\d{1,9})!)?((?:\d{1,18}\.)*\d{1,18})([^+]*)(?:\+.*)?", re.DOTALL)

# These patterns mean the same in JavaScript, which is given them too.
PRINTED = r"(?<![A-Za-z0-9.])[vV]?([0-9]+(?:\.[0-9]+)+[0-9A-Za-z.+-]*)"
COLOUR = r"\x1b\[[0-9;]*m"
RANGE = r"[\^~<>]|[0-9]\.[xX*]"
NOISE = "warn|deprecat|error"

_BEFORE, _RELEASE, _AFTER = range(3)
# The kinds of word in a label. So 1a1.dev2 < 1a1, and 1-a < 1-a.2 < 1-a.b.
_DEV, _END, _NUMBER, _TEXT = range(4)


class Order(NamedTuple):
    epoch: int
    release: tuple[int, ...]
    stage: int
    label: tuple[tuple[int, int | str], ...]


Place: TypeAlias = tuple[Order, str]


def order(version: str) -> Order:
    """A version's sort key. A text that is no version comes before all that are."""
    match = _VERSION.fullmatch(version)
    epoch, numbers, label = match.groups("0") if match else ("0", "", version)
    release = tuple(map(int, re.sub(r"(\.0+)+$", "", numbers).split("."))) if numbers else ()
    if label.startswith("-"):
        stage, words = _BEFORE, list(map(_word, re.findall(r"[0-9A-Za-z-]+", label[1:])))
    else:
        parts = re.findall(r"[0-9]+|[a-z]+", label.lower())
        stage = _RELEASE if not parts else _AFTER if parts[0] == "post" else _BEFORE
        words = [(_DEV, "") if part == "dev" else _word(part) for part in parts]
    return Order(int(epoch), release, stage, (*words, (_END, "")))


def _word(text: str) -> tuple[int, int | str]:
    return (_NUMBER, int(text)) if re.fullmatch(r"[0-9]{1,18}", text) else (_TEXT, text)


def release_of(version: str) -> tuple[int, ...]:
    """A version's numbers, without the zeros at the end. A text that is no version has none."""
    return place(version)[0].release


def is_prerelease(version: str) -> bool:
    """Whether installers pass over a version unless it is named."""
    key = order(version)
    return key.stage == _BEFORE or (_DEV, "") in key.label


@lru_cache(maxsize=4096)
def place(version: str) -> Place:
    """Equal for two spellings of one release. A local build comes just after its release."""
    return order(version), version.partition("+")[2]


def newest_of(versions: Iterable[str]) -> str:
    """The version that an installer takes, which passes over pre-releases."""
    return max(versions, key=lambda each: (not is_prerelease(each), order(each), each), default="")


def versions_in(text: str) -> list[str]:
    """The versions in a text's first line. If it has none, or is a warning, in all the others."""
    found = [
        [] if re.search(RANGE, line) else [each.rstrip(".+-") for each in re.findall(PRINTED, line)]
        for line in re.sub(COLOUR, "", text).split("\n")
        if line.strip(" \t\r") and not re.search(NOISE, line, re.IGNORECASE)
    ]
    versions = found[0] if found and found[0] else [each for line in found for each in line]
    return list({place(each): each for each in versions if release_of(each)}.values())


def words_in(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.lower()))
