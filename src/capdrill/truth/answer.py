"""An answer is yes, no or unknown, and why. One cell gives one, and several come to one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, TypeAlias

from capdrill.truth import reasons
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Row, Value
from capdrill.truth.versions import place

Basis: TypeAlias = Literal["observed", "between", "carried", "similar"]
# The firmest first.
BASES: tuple[Basis, ...] = ("observed", "between", "carried", "similar")


class State(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"

    def __bool__(self) -> bool:
        # As plain strings, all three would be true.
        return self is State.YES


@dataclass(frozen=True, eq=False)
class Answer:
    """Only a yes is true, and only a no equals False. Unknown equals neither True nor False."""

    state: State
    reason: str
    # What was observed, if every result that was consulted shows the same.
    value: Value | None = None
    # False if the drill found that the question does not arise, like modes where there are none.
    applies: bool = True
    # None for an unknown that no result speaks for.
    basis: Basis | None = None
    # The drilled versions that stand in for the one that was asked about.
    inferred_from: tuple[str, ...] = ()

    @property
    def yes(self) -> bool:
        return self.state is State.YES

    @property
    def no(self) -> bool:
        return self.state is State.NO

    @property
    def unknown(self) -> bool:
        return self.state is State.UNKNOWN

    def __bool__(self) -> bool:
        return self.yes

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bool):
            return self.yes if other else self.no
        if isinstance(other, str):
            return self.state == other
        if not isinstance(other, Answer):
            return NotImplemented
        # An inferred answer differs by its reason. One that a caller builds needs no basis.
        fields = ("state", "reason", "value", "applies")
        return all(getattr(self, name) == getattr(other, name) for name in fields)

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}"


def known(yes: bool, reason: str, value: Value) -> Answer:
    return Answer(State.YES if yes else State.NO, reason, value)


def unknown(reason: str, value: Value | None = None) -> Answer:
    return Answer(State.UNKNOWN, reason, value)


def without_value(result: TargetResult, row: str) -> Answer | None:
    """The unknown that stands for a row's value, if the result has none."""
    if row in result.not_applicable:
        reason = reasons.NOT_APPLICABLE.format(row=row, why=result.not_applicable[row])
        return Answer(State.UNKNOWN, reason, applies=False)
    if row in result.not_offered:
        return unknown(reasons.NOT_OFFERED.format(row=row, why=result.not_offered[row]))
    if row not in result.cells:
        return unknown(reasons.NOT_DRILLED.format(row=row))
    if result.cells[row].value is None:
        why = result.cells[row].reason or reasons.NONE_GIVEN
        return unknown(reasons.CELL_UNKNOWN.format(row=row, why=why))
    return None


def judge_row(result: TargetResult, row: Row, wanted: str | bool | None) -> Answer:
    """Whether a result has one of the row's good values, or the one that is wanted."""
    if (lack := without_value(result, row.name)) is not None:
        return lack
    cell = result.cells[row.name]
    value = cell.value
    if value is None or isinstance(value, dict):
        return unknown(reasons.IS_A_GRID.format(row=row.name), value)
    fact = reasons.FACT.format(row=row.name, value=reasons.shown(value))
    if isinstance(value, bool):
        return known(value is (wanted is not False), fact, value)
    good = row.yes if wanted is None else (wanted,)
    words = value if isinstance(value, list) else [value]
    if not good:
        return unknown(reasons.UNRANKED.format(fact=fact), value)
    if any(word in good for word in words):
        return known(True, fact, value)
    if untried := [way for way in cell.untried if way in good]:
        return unknown(reasons.UNTRIED.format(fact=fact, ways=", ".join(untried)), value)
    if wanted is None and (new := [word for word in words if row.rank(word) is None]):
        return unknown(reasons.NEW_WORDS.format(fact=fact, words=", ".join(new)), value)
    return known(False, fact, value)


def weakest(bases: Iterable[Basis]) -> Basis:
    return max(bases, key=BASES.index)


def resting_on(answer: Answer, *parts: Answer) -> Answer:
    """A decision is no firmer than the weakest of the answers that went into it."""
    if answer.basis is None:
        return answer
    basis = weakest(each.basis for each in (answer, *parts) if each.basis)
    used = {version: None for each in (answer, *parts) for version in each.inferred_from}
    versions = tuple(sorted(used, key=place))
    reason = answer.reason
    if (basis, versions) != (answer.basis, answer.inferred_from):
        reason = reasons.PARTLY_INFERRED.format(reason=reason, versions=", ".join(versions))
    return replace(answer, reason=reason, basis=basis, inferred_from=versions)


def all_of(answers: Sequence[Answer]) -> Answer:
    """The firmest no, else the first unknown, else a yes that rests on them all."""
    if noes := [answer for answer in answers if answer.no]:
        return min(noes, key=lambda answer: BASES.index(answer.basis or "observed"))
    doubts = [answer for answer in answers if answer.unknown]
    return doubts[0] if doubts else resting_on(*answers)
