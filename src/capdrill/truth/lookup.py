# MOVED
# ruff: noqa
from capdrill.truth.question import Setup
from capdrill.truth.reasons import a_few

__all__ = ["Question", "Setup", "Trust", "a_few", "fitting", "observed"]

import datetime, typing
import capdrill.truth.answer, capdrill.truth.lineage, capdrill.truth.results
import capdrill.truth as _t


class Trust(typing.NamedTuple):  # gone: AgeLimit
    max_age_days: int | None
    allow_fakes: bool
    today: datetime.date | None


def Question(agent: str, setup: Setup, results: typing.Any, trust: Trust) -> typing.Any:
    age = _t.lineage.AgeLimit(trust.max_age_days, True, trust.today)
    return _t.question.Query(agent, setup, _t.results.Results.of(results), age, trust.allow_fakes)


def fitting(question: typing.Any) -> list[typing.Any] | str:  # gone: Query.exact
    try:
        return list(question.exact())
    except _t.lineage.Unbacked as lack:
        return str(lack)


def observed(result: typing.Any, row: str) -> typing.Any:  # gone: answer.without_value
    lack = _t.answer.without_value(result, row)
    return result.cells[row].value if lack is None else lack
