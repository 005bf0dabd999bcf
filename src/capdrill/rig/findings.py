"""What one drill has concluded so far. Every row that it was asked for ends up with an answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Observation, Proof
from capdrill.core.rows import ROWS, Value


class NotApplicable(Exception):
    """The agent turned out to lack what the row is about. The row then has no cell."""


class Findings:
    def __init__(self, rows: Sequence[str]) -> None:
        self.rows = tuple(rows)
        self.observations: dict[str, Observation] = {}
        self._current = self.rows

    def wants(self, *rows: str) -> bool:
        return any(row in self.rows for row in rows)

    def record(
        self,
        value: Value,
        *proofs: Proof,
        row: str | None = None,
        untried: Sequence[str] = (),
        reason: str = "",
    ) -> None:
        """`row` can be left out where only one can be meant."""
        (row,) = [row] if row else self._current
        value = sorted(value) if isinstance(value, list) else value
        if not ROWS[row].admits(value):
            raise ValueError(f"{row} cannot be {value!r}")
        if row in self.rows:
            self.observations[row] = Observation(row, value, reason, proofs, untried=tuple(untried))

    @contextmanager
    def observing(self, *rows: str) -> Iterator[None]:
        """Part of a drill. If it cannot tell, only these rows are unknown; the drill goes on."""
        outer, self._current = self._current, rows
        try:
            yield
        except (Inconclusive, NotApplicable) as error:
            self.give_up(str(error), applies=isinstance(error, Inconclusive))
        finally:
            self._current = outer

    def give_up(self, reason: str, applies: bool = True) -> None:
        for row in self._current:
            if row in self.rows:
                self.observations.setdefault(row, Observation(row, None, reason, applies=applies))
