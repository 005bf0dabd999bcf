"""Yes, no or unknown, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, TypeAlias

from capdrill.truth.rows import Value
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
        reason += f"; in part inferred from {', '.join(versions)}"
    return replace(answer, reason=reason, basis=basis, inferred_from=versions)


def all_of(answers: Sequence[Answer]) -> Answer:
    """The firmest no, else the first unknown, else a yes that rests on them all."""
    if noes := [answer for answer in answers if answer.no]:
        return min(noes, key=lambda answer: BASES.index(answer.basis or "observed"))
    doubts = [answer for answer in answers if answer.unknown]
    return doubts[0] if doubts else resting_on(*answers)
