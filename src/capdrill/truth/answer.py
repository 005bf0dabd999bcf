"""Yes, no or unknown, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from capdrill.truth.rows import Value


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
        return vars(self) == vars(other) if isinstance(other, Answer) else NotImplemented

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}"


def known(yes: bool, reason: str, value: Value) -> Answer:
    return Answer(State.YES if yes else State.NO, reason, value)


def unknown(reason: str, value: Value | None = None) -> Answer:
    return Answer(State.UNKNOWN, reason, value)


def all_of(answers: Sequence[Answer]) -> Answer:
    """The first no, else the first unknown, else the first yes."""
    return min(answers, key=lambda answer: (not answer.no, not answer.unknown))
