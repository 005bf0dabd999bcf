"""What one drill has concluded so far. Every row that it was asked for ends up with an answer."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Observation, Proof
from capdrill.truth.rows import Row, Shape, Starts, Value


class NotApplicable(Exception):
    """The agent turned out to lack what the row is about. The row then has no cell."""


class NeverResumes(NotApplicable):
    def __init__(self) -> None:
        super().__init__("its sessions do not come back in a new process")


def once_more(
    attempt: Callable[[], tuple[str, Proof]], word: str, proof: Proof
) -> tuple[str, Proof, Proof]:
    """An error may be the agent's rule or a mishap, so a word that rests on one must come again."""
    again, second = attempt()
    if again != word:
        raise Inconclusive(f"after an error of the agent's, a second try gave {again}, not {word}")
    return word, proof, second.about("The second time")


def is_best(seen: Observation, row: Row) -> bool:
    if row.shape is Shape.WAYS:
        return not row.burden and seen.value == sorted(row.yes or row.words)
    return row.rank(seen.value) == 0


def in_doubt(seen: Observation, row: Row, unread: str) -> Observation:
    """The message may be the very sign that was missed. Only a row's best value needs none."""
    doubt = f"the agent sent a message that capdrill does not know: {unread}"
    reason = f"{doubt}; {seen.reason}" if seen.value is None else doubt
    return seen if is_best(seen, row) else Observation(seen.row, None, reason, seen.proofs)


class Findings:
    """`declared` has all the drill's rows, and `wanted` names those that this run is for."""

    def __init__(self, declared: Mapping[str, Row], wanted: Sequence[str]) -> None:
        self._declared, self._wanted = declared, tuple(wanted)
        self.observations: dict[str, Observation] = {}
        self._current = tuple(declared)

    def wants(self, *rows: Row | str) -> bool:
        return any(self._name(row) in self._wanted for row in rows)

    def record(
        self,
        value: Value,
        *proofs: Proof,
        row: Row | str | None = None,
        untried: Collection[str] = (),
        reason: str = "",
        started: Starts | None = None,
    ) -> None:
        """`row` can be left out where only one can be meant."""
        if row is None and len(self._current) > 1:
            raise ValueError(f"say which row this is for: {', '.join(self._current)}")
        meant = self._declared[self._name(row or self._current[0])]
        value = sorted(set(value)) if isinstance(value, list | tuple | set) else value
        if not meant.admits(value):
            words = f" of {', '.join(meant.words)}" if meant.words else ""
            raise ValueError(f"{meant.name} is a {meant.shape} row{words}, and cannot be {value!r}")
        if not all(isinstance(proof, Proof) for proof in proofs):
            raise TypeError("after the value come proofs. Name a row with row=")
        if isinstance(untried, str) or not set(untried) <= set(meant.words):
            raise ValueError(f"`untried` takes a list of the row's words, not {untried!r}")
        if meant.name in self.observations:
            raise ValueError(f"{meant.name} has its answer already")
        if meant.name in self._wanted:
            seen = Observation(meant.name, value, reason, proofs or self._default_proofs())
            seen = replace(seen, untried=tuple(untried), started=started or {})
            self.observations[meant.name] = seen

    @contextmanager
    def observing(self, *rows: Row | str) -> Iterator[None]:
        """Part of a drill. If it cannot tell, only these rows are unknown; the drill goes on."""
        outer, self._current = self._current, tuple(map(self._name, rows))
        try:
            yield
        except (Inconclusive, NotApplicable) as error:
            self.give_up(error)
        finally:
            self._current = outer

    def give_up(self, why: Inconclusive | NotApplicable) -> None:
        for row in (row for row in self._current if row in self._wanted):
            seen = Observation(row, None, str(why), applies=isinstance(why, Inconclusive))
            never = isinstance(why, NeverResumes)
            self.observations.setdefault(row, replace(seen, never_resumes=never))

    def _default_proofs(self) -> tuple[Proof, ...]:
        return ()

    def _name(self, row: Row | str) -> str:
        if (name := row.name if isinstance(row, Row) else row) not in self._declared:
            raise ValueError(f"@observes does not name the row {name!r}")
        return name
