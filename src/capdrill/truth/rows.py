"""What a row of the matrix is, and the ways to declare one. The rows themselves are in table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeAlias

# mode id -> command -> outcome. An outcome of None is unknown.
Grid: TypeAlias = dict[str, dict[str, str | None]]
# mode id -> command that was stopped -> whether it had started by then, where that is known.
Starts: TypeAlias = dict[str, dict[str, bool]]
Value: TypeAlias = bool | str | list[str] | Grid

OUTCOMES = ("ran", "asked", "blocked", "reviewed")

_WORD = r"[a-z][a-z0-9_-]{0,39}"
_NAME = rf"{_WORD}(\.{_WORD}){{0,3}}"
_FILE = r"[A-Z][A-Za-z0-9_-]{0,39}\.[a-z]{1,5}"


class Shape(StrEnum):
    FLAG = "flag"
    CHOICE = "choice"
    WAYS = "ways"
    TEXT = "text"
    GRID = "grid"

    def fits(self, value: object) -> bool:
        """Whatever its words."""
        if self is Shape.GRID:
            return isinstance(value, dict) and all(
                isinstance(tried, dict)
                and all(issubclass(kind, str | None) for kind in set(map(type, tried.values())))
                for tried in value.values()
            )
        if self is Shape.WAYS:
            return isinstance(value, list) and all(isinstance(way, str) for way in value)
        return isinstance(value, bool if self is Shape.FLAG else str)


@dataclass(frozen=True)
class Row:
    name: str
    shape: Shape
    question: str = ""
    words: tuple[str, ...] = ()
    # Best first, and equally good inside a group. Of a word in no group, nothing is known.
    ranks: tuple[tuple[str | bool, ...], ...] = ()
    # The words for which `supports` says yes, the preferred one first.
    yes: tuple[str, ...] = ()
    # Values with which an agent acts, or hides a failure, without its client knowing.
    hazards: tuple[str | bool, ...] = ()
    # True, or a longer list, is worse.
    burden: bool = False

    def words_in(self, value: object) -> list[str]:
        """The words of a value that fits the row's shape."""
        if isinstance(value, dict):
            return [got for tried in value.values() for got in tried.values() if got is not None]
        if isinstance(value, list):
            return value
        return [value] if isinstance(value, str) and self.shape is Shape.CHOICE else []

    def admits(self, value: object) -> bool:
        return self.shape.fits(value) and set(self.words_in(value)) <= set(self.words)

    def rank(self, value: object) -> int | None:
        """0 is the best."""
        return next((n for n, group in enumerate(self.ranks) if value in group), None)

    def is_better(self, one: object, other: object) -> bool:
        first, second = self.rank(one), self.rank(other)
        return first is not None and second is not None and first < second

    def with_words(self, words: Iterable[str]) -> "Row":
        return replace(self, words=(*self.words, *sorted(set(words) - set(self.words))))

    def joined(self, other: "Row") -> "Row":
        """Of two descriptions of one row, the later release's knows more words."""
        later = max(self, other, key=lambda row: sum(map(len, row.ranks)))
        return later.with_words((*self.words, *other.words))


def flag(name: str, question: str, *, better: bool = True, hazard: bool = False) -> Row:
    """True or false. With `hazard`, the worse of the two is one."""
    ranks, hazards = ((better,), (not better,)), ((not better,) if hazard else ())
    return _checked(Row(name, Shape.FLAG, question, (), ranks, (), hazards, burden=not better))


def choice(
    name: str, question: str, *words: str | Sequence[str], hazards: Sequence[str] = ()
) -> Row:
    """One of the words, given best first. Those in one list are equally good."""
    ranks = tuple(map(_group, words))
    yes = ranks[0] if len(ranks) > 1 else ()
    return _checked(Row(name, Shape.CHOICE, question, sum(ranks, ()), ranks, yes, _group(hazards)))


def ways(name: str, question: str, *words: str, burden: bool = False) -> Row:
    """A list of the words, given in order of preference. More is better, unless it is a burden."""
    yes = () if burden else words
    return _checked(Row(name, Shape.WAYS, question, words, (words,), yes, burden=burden))


def text(name: str, question: str) -> Row:
    """A name, such as a mode's. None is better than another."""
    return _checked(Row(name, Shape.TEXT, question))


def _group(words: str | Sequence[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _checked(row: Row) -> Row:
    """Names go into command lines, folders and tables, so they stay plain."""
    plain = re.compile(f"{_WORD}|{_FILE}")
    odd = [word for word in row.words if not (isinstance(word, str) and plain.fullmatch(word))]
    faults = {
        "its name must be like acme.last_line": not re.fullmatch(_NAME, str(row.name)),
        "it needs a question": not (isinstance(row.question, str) and row.question.strip()),
        "it needs words": row.shape in (Shape.CHOICE, Shape.WAYS) and not row.words,
        f"its words must be like not_told, unlike {odd}": odd,
        "a word is given twice": not odd and len(set(row.words)) < len(row.words),
        "`unknown` is no word: raise Inconclusive": "unknown" in row.words,
        "a hazard must be one of its words": any(row.rank(each) is None for each in row.hazards),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise ValueError(f"the row {row.name!r}: {fault}")
    return row


def describe(value: Value | None) -> str:
    """A value in a few words, as tables and messages show it."""
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(value) or "none"
        case dict():
            return ", ".join(f"{mode} {_tally([*got.values()])}" for mode, got in value.items())
    return value


def _tally(outcomes: list[str | None]) -> str:
    """A command without an outcome must not read as one that did not run."""
    ran, tried = outcomes.count("ran"), len(outcomes)
    unknown = sum(got not in OUTCOMES for got in outcomes)
    if unknown == tried:
        return "unknown"
    return f"{ran} to {ran + unknown}/{tried}" if unknown else f"{ran}/{tried}"
