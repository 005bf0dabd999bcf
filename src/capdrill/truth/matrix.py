"""The entry point: a loaded matrix, which answers questions and never changes."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Unpack, cast

from capdrill.truth.agent import Agent
from capdrill.truth.answer import Answer
from capdrill.truth.document import read_document
from capdrill.truth.lookup import (
    PARTS,
    Question,
    Setup,
    Trust,
    check_setup,
    check_trust,
    check_type,
)
from capdrill.truth.records import TargetResult, rows_in, surfaces_in
from capdrill.truth.store import READ_WHOLE, Store, is_store
from capdrill.truth.vocabulary import MAX_AGE_DAYS, SURFACES, agent_id


class _DefaultAge(int):
    """Tells the default from the same number that a caller passed."""


DEFAULT_AGE: int = _DefaultAge(MAX_AGE_DAYS)


class Matrix:
    """`load` makes it."""

    def __init__(self, results: Sequence[TargetResult] | Store, trust: Trust) -> None:
        self._results = results
        self._trust = trust
        if isinstance(results, Store):
            self._rows = results.rows
            self.surfaces = tuple(dict.fromkeys([*SURFACES, *results.surfaces]))
        else:
            self._rows = rows_in(results)
            self.surfaces = surfaces_in(results)
        # What can be asked about: the names that capdrill has, and those that the matrix brings.
        self.rows = tuple(self._rows)

    def agent(self, name: str, **setup: Unpack[Setup]) -> Agent:
        """An agent by capdrill's name or a gateway's. One that was not drilled answers unknown."""
        check_type("agent", name, str, "a name")
        check_setup(setup, self.surfaces)
        sparse = isinstance(self._results, Store)
        question = Question(agent_id(name), setup, self._of(name), self._trust, sparse)
        return Agent(question, self._rows)

    def supports(
        self, agent: str, row: str, *, value: str | bool | None = None, **setup: Unpack[Setup]
    ) -> Answer:
        """Whether the row has one of its good values, or the value that is named."""
        return self.agent(agent, **setup).supports(row, value)

    def setups(self, agent: str) -> list[Setup]:
        """The setups in which an agent was drilled, each as `agent` and `supports` take it."""
        check_type("agent", agent, str, "a name")
        return [
            cast(Setup, {part: getattr(result, part) for part in PARTS})
            for result in self._of(agent)
            if self._trust.allow_fakes or not result.fake
        ]

    def _of(self, name: str) -> list[TargetResult]:
        agent, source = agent_id(name), self._results
        results = source.results(agent) if isinstance(source, Store) else source
        return [result for result in results if result.id.lower() == agent]


def load(
    path: str | os.PathLike[str],
    *,
    max_age_days: int | None = DEFAULT_AGE,
    allow_fakes: bool = False,
    today: date | None = None,
) -> Matrix:
    """Read a matrix.json, a store.json, or the folder that holds one. Raises MatrixError."""
    trust = Trust(max_age_days, allow_fakes, today, max_age_days is DEFAULT_AGE)
    check_trust(trust)
    if not is_store(path):
        return Matrix(read_document(path).targets, trust)
    store = Store(path)
    if store.file_count <= READ_WHOLE:
        store.all_results()
    return Matrix(store, trust)
