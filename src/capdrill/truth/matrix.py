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
from capdrill.truth.vocabulary import MAX_AGE_DAYS, agent_id


class Matrix:
    """`load` makes it."""

    def __init__(self, results: Sequence[TargetResult], trust: Trust) -> None:
        self._results = results
        self._trust = trust
        self._rows = rows_in(results)
        # What can be asked about: the names that capdrill has, and those that the matrix brings.
        self.rows = tuple(self._rows)
        self.surfaces = surfaces_in(results)

    def agent(self, name: str, **setup: Unpack[Setup]) -> Agent:
        """An agent by capdrill's name or a gateway's. One that was not drilled answers unknown."""
        check_type("agent", name, str, "a name")
        check_setup(setup, self.surfaces)
        return Agent(Question(agent_id(name), setup, self._results, self._trust), self._rows)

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
            for result in self._results
            if result.id.lower() == agent_id(agent) and (self._trust.allow_fakes or not result.fake)
        ]


def load(
    path: str | os.PathLike[str],
    *,
    max_age_days: int | None = MAX_AGE_DAYS,
    allow_fakes: bool = False,
    today: date | None = None,
) -> Matrix:
    """Read a matrix.json, or the folder that holds it. Raises MatrixError."""
    trust = Trust(max_age_days, allow_fakes, today)
    check_trust(trust)
    return Matrix(read_document(path).targets, trust)
