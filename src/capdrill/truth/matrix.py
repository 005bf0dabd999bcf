"""The library's entry point: a loaded matrix or store, which answers and never changes."""

import os
from datetime import date
from typing import Literal, Unpack, cast

from capdrill.truth.agent import Agent, check_type, check_word
from capdrill.truth.answer import Answer
from capdrill.truth.lineage import AgeLimit
from capdrill.truth.question import PARTS, Query, Setup
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results
from capdrill.truth.store import READ_WHOLE
from capdrill.truth.vocabulary import MAX_AGE_DAYS, MODELS, agent_id


class Matrix:
    """The results of a matrix or a store, as a gateway asks them. `load` makes one."""

    def __init__(self, results: Results, age: AgeLimit, allow_fakes: bool) -> None:
        self._results, self._age, self._allow_fakes = results, age, allow_fakes
        # What can be asked about: the names that capdrill has, and those that the matrix brings.
        self.rows, self.surfaces = tuple(results.rows), results.surfaces

    def agent(self, name: str, **setup: Unpack[Setup]) -> Agent:
        """An agent by capdrill's name or a gateway's. One that was not drilled answers unknown."""
        check_type("agent", name, str, "a name")
        self._check_setup(setup)
        self._results.settled(agent_id(name))  # so that a damaged run is an error here and now
        return Agent(Query(agent_id(name), setup, self._results, self._age, self._allow_fakes))

    def supports(
        self, agent: str, row: str, *, value: str | bool | None = None, **setup: Unpack[Setup]
    ) -> Answer:
        """Whether the row has one of its good values, or the value that is named."""
        return self.agent(agent, **setup).supports(row, value)

    def setups(self, agent: str, *, through: str | None = None) -> list[Setup]:
        """The setups in which an agent was drilled, each as `agent` and `supports` take it."""
        check_type("agent", agent, str, "a name")
        self._check_setup({"through": through})
        return [
            _setup_of(result)
            for result in self._results.settled(agent_id(agent))
            if result.id.lower() == agent_id(agent) and result.is_through(through)
            if self._allow_fakes or not result.fake
        ]

    def _check_setup(self, setup: Setup) -> None:
        words = {"surface": self.surfaces, "model": MODELS}
        for part, given in setup.items():
            check_word("part of a setup", part, tuple(Setup.__annotations__))
            if given is None:
                continue
            if part in ("root", "infer", "any_version"):
                check_type(part, given, bool, "True or False")
            else:
                check_type(part, given, str, "a string")
            if part in words:
                check_word(part, given, words[part])


def _setup_of(result: TargetResult) -> Setup:
    setup = cast(Setup, {part: getattr(result, part) for part in PARTS})
    return setup | {"through": str(result.through)} if result.through else setup


def load(
    path: str | os.PathLike[str],
    *,
    max_age_days: int | Literal["default"] | None = "default",
    allow_fakes: bool = False,
    today: date | None = None,
) -> Matrix:
    """Read a matrix.json, a store.json, or the folder that holds one. Raises MatrixError.

    The default age limit is 30 days, and spares results that time cannot change. A number holds
    for all results, and None is no limit.
    """
    check_type("allow_fakes", allow_fakes, bool, "True or False")
    if today is not None:
        check_type("today", today, date, "a datetime.date")
    days = MAX_AGE_DAYS if max_age_days == "default" else max_age_days
    if days is not None:
        check_type("max_age_days", days, int, "a whole number or None")
        if days < 0:
            raise ValueError("max_age_days cannot be negative. None means no limit.")
    results = Results.open(path)
    if results.store is not None and results.store.file_count <= READ_WHOLE:
        results.settled()  # so that a small store's damage is reported at once
    return Matrix(results, AgeLimit(days, max_age_days != "default", today), allow_fakes)
