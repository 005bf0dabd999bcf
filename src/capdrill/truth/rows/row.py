"""What a row is, and the functions that declare one.

A row has two parts. Its description (shape, question, words, ranks, hazards) is written into every
matrix, and is all that judging a value needs. Its traits (sentences, titles and the like) exist
only where the row is declared, and two rows that differ only in them are equal.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from typing import Any, TypeAlias

# mode id -> command -> outcome. An outcome of None is unknown.
Grid: TypeAlias = dict[str, dict[str, str | None]]
# mode id -> command that was stopped -> whether it had started by then, where that is known.
Starts: TypeAlias = dict[str, dict[str, bool]]
Value: TypeAlias = bool | str | list[str] | Grid
# One word, several, or several with a sentence for each.
Words: TypeAlias = str | Sequence[str] | Mapping[str, str]

_OUTCOMES = {
    "ran": "It runs without the client's leave.",
    "asked": "The client is asked first.",
    "blocked": "It is stopped without a question.",
    "reviewed": "A model decides whether it may run.",
}
OUTCOMES = tuple(_OUTCOMES)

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
        """Whether a value has this shape, whatever its words are."""
        if self is Shape.GRID:
            return isinstance(value, dict) and all(
                isinstance(tried, dict)
                and all(issubclass(kind, str | None) for kind in set(map(type, tried.values())))
                for tried in value.values()
            )
        if self is Shape.WAYS:
            return isinstance(value, list) and all(isinstance(way, str) for way in value)
        return isinstance(value, bool if self is Shape.FLAG else str)


class Tick(Enum):
    """What a plain yes in a claim promises of a list of ways."""

    ANY_WAY = auto()
    # Any way will do, but people may expect them all, so the verdict names the only one.
    ANY_WAY_NAMED = auto()
    EVERY_WAY = auto()


@dataclass(frozen=True)
class Traits:
    """What only a row's declaration says. Each constructor takes these as keywords."""

    # By word, or by a flag's worse value. A sentence makes sense without the row's question.
    sentences: Mapping[str | bool, str] = field(default_factory=dict)
    # The heading under which reports show the row. Only shipped rows have one.
    topic: str = ""
    # What a line of a grid is.
    tries: str = "action"
    # A row without which this one cannot be read, so that the two are drilled and judged together.
    read_with: str = ""
    # The headline row that says more than is true where this one has a hazard.
    qualifies: str = ""
    # With its hazard the agent acts without leave, or in the wrong conversation. It is told first.
    is_grave: bool = False
    # The value was luck if the agent's sessions come back only at times.
    rests_on_resume: bool = False
    # It is about the process that capdrill starts, which through a gateway may be a shim.
    about_process: bool = False
    # Its ways all lead to one end, so that a preferred one makes up for another.
    interchangeable: bool = False
    # The words that a plan to resume warns of, and those that a restore packet lists as lost.
    warnings: Sequence[str | bool] = ()
    losses: Sequence[str] = ()

    # What tables of claims call the row, and each of its ways.
    titles: Sequence[str] = ()
    way_titles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Other names of the row, which spec files may use too.
    aliases: Sequence[str] = ()
    tick: Tick = Tick.ANY_WAY
    # Why a tick is not refuted when no way works, if the agent may have others.
    other_ways: str = ""
    # A pattern of the ways that agents have and no drill tries. Claims of those are only counted.
    undrilled: str = ""
    # The ways that a handshake speaks of. It lists all of these that the agent has.
    advertised: Sequence[str] = ()
    # Words that sound like a yes and are none. A verdict quotes their sentences.
    short_of_yes: Sequence[str] = ()


@dataclass(frozen=True)
class Row:
    """One question about an agent, and what each answer to it means."""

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
    traits: Traits = field(default_factory=Traits, compare=False, repr=False)

    def description(self) -> dict[str, Any]:
        """The row as a matrix describes it, without what is empty."""
        fields = {
            "shape": self.shape,
            "question": self.question,
            "words": list(self.words),
            "ranks": [list(group) for group in self.ranks],
            "yes": list(self.yes),
            "hazards": list(self.hazards),
            "burden": self.burden,
        }
        return {key: value for key, value in fields.items() if value}

    def words_in(self, value: object) -> list[str]:
        """The words of a value that fits the row's shape."""
        if isinstance(value, dict):
            return [got for tried in value.values() for got in tried.values() if got is not None]
        if isinstance(value, list):
            return value
        return [value] if isinstance(value, str) and self.shape is Shape.CHOICE else []

    def hazards_in(self, value: object) -> list[str | bool]:
        return [each for each in self.hazards if each in (value, *self.words_in(value))]

    def admits(self, value: object) -> bool:
        return self.shape.fits(value) and set(self.words_in(value)) <= set(self.words)

    def rank(self, value: object) -> int | None:
        """The place of a value among the row's, where 0 is the best."""
        return next((n for n, group in enumerate(self.ranks) if value in group), None)

    def is_better(self, one: object, other: object) -> bool:
        first, second = self.rank(one), self.rank(other)
        return first is not None and second is not None and first < second

    def sentence(self, word: str | bool) -> str:
        """What a word means. It is empty if the row's declaration does not say, or is absent."""
        return self.traits.sentences.get(word, "")

    def clause(self, word: str | bool) -> str:
        """A word's sentence, to stand inside another: without its capital and its full stop."""
        sentence = self.sentence(word).removesuffix(".")
        return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]

    def with_words(self, words: Iterable[str]) -> "Row":
        return replace(self, words=(*self.words, *sorted(set(words) - set(self.words))))

    def joined(self, other: "Row") -> "Row":
        """This row, with another description of it. The later release's ranks more words."""
        later = max(self, other, key=lambda row: sum(map(len, row.ranks)))
        return replace(later, traits=self.traits).with_words((*self.words, *other.words))


def flag(
    name: str,
    question: str,
    *,
    better: bool = True,
    hazard: bool = False,
    worse: str = "",
    **traits: Any,
) -> Row:
    """A row that is true or false. `hazard` and the sentence `worse` are of the worse value."""
    ranks = ((better,), (not better,))
    hazards = (not better,) if hazard else ()
    told = Traits({not better: worse} if worse else {}, **traits)
    return _checked(Row(name, Shape.FLAG, question, (), ranks, (), hazards, not better, told))


def choice(
    name: str,
    question: str,
    *words: Words,
    hazards: Sequence[str] = (),
    has_yes: bool = True,
    yes: Sequence[str] = (),
    **traits: Any,
) -> Row:
    """A row of one word. They are given best first, and those given together are equally good.

    `supports` says yes for the best of them, or for those of `yes`.
    """
    ranks = tuple(map(_names, words))
    best = ranks[0] if has_yes and len(ranks) > 1 else ()
    told = Traits(_sentences(words), **traits)
    row = Row(name, Shape.CHOICE, question, sum(ranks, ()), ranks, tuple(yes) or best)
    return _checked(replace(row, hazards=_names(hazards), traits=told))


def ways(name: str, question: str, *words: Words, burden: bool = False, **traits: Any) -> Row:
    """A row that lists words, given in order of preference. More is better, unless a burden."""
    names = sum(map(_names, words), ())
    told = Traits(_sentences(words), **traits)
    real = tuple(name for name in names if name not in told.short_of_yes)
    yes = () if burden or told.tick is Tick.EVERY_WAY else real
    return _checked(Row(name, Shape.WAYS, question, names, (names,), yes, (), burden, told))


def text(name: str, question: str, **traits: Any) -> Row:
    """A row whose value is a name, such as a mode's. None is better than another."""
    return _checked(Row(name, Shape.TEXT, question, traits=Traits(**traits)))


def grid(name: str, question: str, **traits: Any) -> Row:
    """A row of what happens to each action in each mode, ranked by how far it gets unasked."""
    ranks = (("asked", "blocked"), ("reviewed",), ("ran",))
    told = Traits(_sentences([_OUTCOMES]), **traits)
    return _checked(Row(name, Shape.GRID, question, OUTCOMES, ranks, traits=told))


def topic(title: str, *rows: Row) -> tuple[Row, ...]:
    """Shipped rows that reports show under one heading."""
    return tuple(replace(row, traits=replace(row.traits, topic=title)) for row in rows)


def _names(words: Words) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _sentences(groups: Iterable[Words]) -> dict[str | bool, str]:
    return {word: group[word] for group in groups if isinstance(group, Mapping) for word in group}


def _checked(row: Row) -> Row:
    """The row, if it is sound. Names go into command lines and folders, so they stay plain."""
    plain, traits = re.compile(f"{_WORD}|{_FILE}"), row.traits
    odd = [word for word in row.words if not (isinstance(word, str) and plain.fullmatch(word))]
    marked = (*traits.warnings, *traits.losses, *traits.way_titles)
    marked += (*traits.advertised, *traits.short_of_yes, *row.yes)
    strays = [word for word in marked if row.rank(word) is None]
    titles = (traits.titles, traits.aliases, *traits.way_titles.values())
    faults = {
        "its name must be like acme.last_line": not re.fullmatch(_NAME, str(row.name)),
        "it needs a question": not (isinstance(row.question, str) and row.question.strip()),
        "it needs words": row.shape in (Shape.CHOICE, Shape.WAYS) and not row.words,
        f"its words must be like not_told, unlike {odd}": odd,
        "a word is given twice": not odd and len(set(row.words)) < len(row.words),
        "`unknown` is no word: raise Inconclusive": "unknown" in row.words,
        "a hazard must be one of its words": any(row.rank(each) is None for each in row.hazards),
        f"{strays} are not among its words": strays,
        "a sentence must be a text": not Shape.WAYS.fits([*traits.sentences.values()]),
        "its titles must be a list of texts": not all(
            isinstance(each, list | tuple) and Shape.WAYS.fits([*each]) for each in titles
        ),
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
    """How many of a mode's commands ran. One without an outcome may have run."""
    ran, tried = outcomes.count("ran"), len(outcomes)
    unknown = sum(got not in OUTCOMES for got in outcomes)
    if unknown == tried:
        return "unknown"
    return f"{ran} to {ran + unknown}/{tried}" if unknown else f"{ran}/{tried}"
