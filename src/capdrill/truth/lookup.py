"""What a question is, which results fit its setup, and what one result says about a row."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, TypedDict

from capdrill.truth.answer import Answer, State, known, unknown
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Row, Value
from capdrill.truth.vocabulary import DEFAULT_PROFILE, MODELS, label


class Setup(TypedDict, total=False):
    """How the gateway runs the agent. None is the same as leaving a part out."""

    version: str | None
    surface: str | None
    profile: str | None
    model: str | None
    platform: str | None
    engine: str | None
    root: bool | None
    # If `version` was never drilled, let the versions that were speak for it.
    any_version: bool
    # If a row was not drilled in `version`, let the nearest versions speak for it.
    infer: bool


class Trust(NamedTuple):
    """Which results may be used at all."""

    max_age_days: int | None
    allow_fakes: bool
    today: date | None
    # The caller set no limit of their own, so results that cannot change are exempt from it.
    default_age: bool = False


class Question(NamedTuple):
    agent: str
    setup: Setup
    results: Sequence[TargetResult]
    trust: Trust
    # In a store, a result has only the rows that happened to be drilled in it.
    sparse: bool = False

    @property
    def patchy(self) -> bool:
        """Whether each row may be answered from other results."""
        inferring = self.setup.get("infer") and self.setup.get("version") is not None
        return self.sparse or bool(inferring)


DEFAULTS = {"surface": "acp", "profile": DEFAULT_PROFILE, "model": "scripted"}
PARTS = ("surface", "profile", "model", "platform", "root", "version", "engine")
# How the command line and the reports join these parts to an agent's name.
_MARKS = {"/": "surface", "@": "version", "+": "profile"}


def check_word(what: str, word: object, words: Sequence[str]) -> None:
    """A misspelling is the caller's bug. As an unknown it would stay hidden."""
    if word not in words:
        raise ValueError(f"unknown {what} {word!r}. Choose from: {', '.join(words)}.")


def check_type(what: str, given: object, kind: type, expected: str) -> None:
    """At once, and exactly: the string "false" is true, and a datetime is no day."""
    if not isinstance(given, kind) or isinstance(given, datetime):
        raise TypeError(f"{what} must be {expected}, not {given!r}")


def check_trust(trust: Trust) -> None:
    check_type("allow_fakes", trust.allow_fakes, bool, "True or False")
    if trust.today is not None:
        check_type("today", trust.today, date, "a datetime.date")
    if trust.max_age_days is not None:
        check_type("max_age_days", trust.max_age_days, int, "a whole number or None")
        if trust.max_age_days < 0:
            raise ValueError("max_age_days cannot be negative. None means no limit.")


def check_setup(setup: Setup, surfaces: Sequence[str]) -> None:
    for part, given in setup.items():
        check_word("part of a setup", part, (*PARTS, "any_version", "infer"))
        if given is not None and part in ("root", "any_version", "infer"):
            check_type(part, given, bool, "True or False")
        elif given is not None:
            check_type(part, given, str, "a string")
    if setup.get("surface") is not None:
        check_word("surface", setup["surface"], surfaces)
    if setup.get("model") is not None:
        check_word("model", setup["model"], MODELS)


def fitting(question: Question) -> list[TargetResult] | str:
    """The results of exactly that setup, whatever their rows, or the reason why there are none."""
    results = in_setup(question, PARTS)
    return results if isinstance(results, str) else fresh(results, question.trust)


def in_setup(question: Question, parts: Sequence[str] = PARTS[:-2]) -> list[TargetResult] | str:
    """By default, of every version and engine."""
    agent, setup = question.agent, question.setup
    results = [result for result in question.results if result.id.lower() == agent]
    if not results:
        return f"the matrix has no agent {agent}{_name_hint(agent)}"
    results = [result for result in results if question.trust.allow_fakes or not result.fake]
    if not results:
        return f"the results for {agent} come from a fake"
    for part in parts:
        wanted = DEFAULTS.get(part) if setup.get(part) is None else setup.get(part)
        if wanted is None:
            continue
        if fit := [result for result in results if getattr(result, part) == wanted]:
            results = fit
        elif not (part == "version" and setup.get("any_version")):
            return not_drilled(agent, part, wanted, results)
    return results


def not_drilled(agent: str, part: str, wanted: object, results: Sequence[TargetResult]) -> str:
    drilled = a_few((_show(getattr(result, part)) for result in results), ", ")
    bare = part == "engine" and " " not in str(wanted)
    hint = "; an engine is written as its name, a space and its version" if bare else ""
    return f"{agent} was not drilled with {part} {_show(wanted)}, only with {drilled}{hint}"


def fresh(
    results: Sequence[TargetResult],
    trust: Trust,
    ageless: Callable[[TargetResult], bool] = lambda _: False,
) -> list[TargetResult] | str:
    """Those that are not outdated, or the reason why they will not do."""
    if trust.max_age_days is None:
        return list(results)
    # Read the clock for each question: a gateway outlives the freshness of its matrix.
    today = trust.today or datetime.now(UTC).date()
    limits = (sys.maxsize if ageless(result) else trust.max_age_days for result in results)
    faults = [result.outdated(today, days) for result, days in zip(results, limits, strict=True)]
    usable = [result for result, fault in zip(results, faults, strict=True) if not fault]
    # An outdated setup may be the caller's, so only a fresh drill of that same setup replaces it.
    renewed = set(map(_parts, usable)) if any(faults) else set()
    for result, fault in zip(results, faults, strict=True):
        if fault and _parts(result) not in renewed:
            hint = "; name the setup to leave it out" if usable else ""
            return f"{located(result)} was observed on {result.observed_on}, {fault}{hint}"
    return usable


def a_few(items: Iterable[str], separator: str) -> str:
    """A store has hundreds of versions, and a reason is for a person."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) > 12:
        distinct[4:-4] = [f"{len(distinct) - 8} more"]
    return separator.join(distinct)


def _name_hint(agent: str) -> str:
    name, *rest = re.split(r"([/@+])", agent)
    if not name or not rest:
        return ""
    parts = (f'{_MARKS[mark]}="{word}"' for mark, word in zip(rest[::2], rest[1::2], strict=True))
    return f"; ask about {name} with {', '.join(parts)}"


def _parts(result: TargetResult) -> tuple[object, ...]:
    return tuple(getattr(result, part) for part in PARTS)


def located(result: TargetResult, *, versioned: bool = True) -> str:
    name = label(result.id, result.surface, result.version if versioned else None, result.profile)
    return f"{name} on {result.platform}{' as root' if result.root else ''}"


def observed(result: TargetResult, row: str) -> Value | Answer:
    """A row's value, or the unknown that stands for it."""
    if row in result.not_applicable:
        reason = f"{row} does not apply: {result.not_applicable[row]}"
        return Answer(State.UNKNOWN, reason, applies=False)
    if row not in result.cells:
        return unknown(f"{row} was not drilled")
    value, reason = result.cells[row].value, result.cells[row].reason
    return unknown(f"{row} is unknown: {reason or 'no reason given'}") if value is None else value


def judge_row(result: TargetResult, row: Row, wanted: str | bool | None) -> Answer:
    value = observed(result, row.name)
    if isinstance(value, Answer):
        return value
    if isinstance(value, dict):
        return unknown(f"{row.name} depends on the mode and the command, so ask about those", value)
    fact = f"{row.name} is {_show(value)}"
    if isinstance(value, bool):
        return known(value is (wanted is not False), fact, value)
    good, words = row.yes if wanted is None else (wanted,), _listed(value)
    if not good:
        return unknown(f"{fact}, which is neither a yes nor a no: name a value", value)
    if any(word in good for word in words):
        return known(True, fact, value)
    if untried := [way for way in result.cells[row.name].untried if way in good]:
        return unknown(f"{fact}, but {', '.join(untried)} could not be tried", value)
    if wanted is None and (new := [word for word in words if row.rank(word) is None]):
        return unknown(f"{fact}, and the matrix does not say what {_show(new)} means", value)
    return known(False, fact, value)


def _listed(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _show(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool):
        return "true" if value else "false"
    return "unrecorded" if value is None else str(value)
