"""The decisions that a gateway takes about one agent, from the matrix alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal, TypeAlias

from capdrill.truth import reasons
from capdrill.truth.answer import Answer, State, all_of, judge_row, resting_on, unknown
from capdrill.truth.commands import judge_command
from capdrill.truth.question import Query
from capdrill.truth.rows import ROWS, Row, Shape
from capdrill.truth.vocabulary import ACP_SURFACES

SETTINGS = ("mode", "model")
# Settings that not every agent has, each with the row and word that say it has, and that it stays.
OPTIONAL_SETTINGS = (
    ("effort", "effort", "honoured", "restore.effort", "kept"),
    ("effort", "restore.effort", "reset", "restore.effort", "kept"),  # if only this was drilled
    ("system_prompt", "system_prompt", "new", "system_prompt", "resume"),
)
# What to tell whoever resumes a session, as (row, observed word, warning).
RESUME_HAZARDS = tuple(
    (row.name, word, row.sentence(word)) for row in ROWS.values() for word in row.traits.warnings
)

# What to tell whoever cancels a turn, in the same form.
CANCEL_HAZARDS = tuple(
    (row.name, word, row.sentence(word))
    for row in ROWS.values()
    for word in row.hazards
    if row.traits.qualifies == "interrupt"
)

UsageMethod: TypeAlias = Literal["sum", "difference", "lower_bound", "unusable"]
USAGE_METHODS: dict[str, UsageMethod] = {
    "turn": "sum",
    "session": "difference",
    "last_request": "lower_bound",
    "wrong": "unusable",
    "none": "unusable",
}


@dataclass(frozen=True, eq=False)
class CancelAnswer(Answer):
    """Whether a cancel ends the turn, and what else whoever cancels must allow for."""

    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ResumePlan:
    """How to get a session back."""

    answer: Answer
    way: str | None
    # Every setting that was not seen to survive. `unverified` were not seen to be reset either.
    set_again: tuple[str, ...]
    unverified: tuple[str, ...]
    warnings: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.answer.yes


@dataclass(frozen=True)
class SwapPlan:
    """How each side of a swap comes back once it has been left."""

    source: ResumePlan
    destination: ResumePlan
    warnings: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.source.answer.yes and self.destination.answer.yes


@dataclass(frozen=True)
class ClonePlan:
    """How to copy a session."""

    answer: Answer
    way: str | None
    carries: Literal["history", "text", "nothing"] | None
    # Every setting that was not seen to reach the clone.
    set_again: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.answer.yes


@dataclass(frozen=True)
class UsagePlan:
    """How to get a turn's input tokens. The answer is yes if the result is exact."""

    answer: Answer
    method: UsageMethod | None
    # The input figure leaves cached tokens out. They have figures of their own, to be added.
    add_cached: bool = False

    def __bool__(self) -> bool:
        return self.answer.yes


class Agent:
    """One agent in one setup, from `Matrix.agent`. Each public method is an MCP tool too."""

    def __init__(self, query: Query) -> None:
        self.id = query.agent
        self._query, self._rows = query, query.results.rows

    def supports(self, row: str, value: str | bool | None = None) -> Answer:
        """Whether the row has one of its good values, or the value that is named."""
        check_word("row", row, tuple(self._rows))
        if value is not None:
            _check_value(self._rows[row], value)
        return self._query.answer(row, partial(judge_row, row=self._rows[row], wanted=value))

    def resume_plan(self) -> ResumePlan:
        """Which way a session comes back, and which settings must be set again afterwards."""
        answer, way = self._best_way("resume")
        kept = {setting: self.supports(f"restore.{setting}") for setting in SETTINGS}
        for setting, row, word, *stays in OPTIONAL_SETTINGS:
            if self.supports(row, word):
                kept[setting] = self.supports(*stays)
        if way == "native" and self._query.setup.get("surface") in (None, *ACP_SURFACES):
            kept = dict.fromkeys(kept, unknown(reasons.NOT_THROUGH_THE_CLI))
        again = tuple(name for name, it in kept.items() if it.applies and not it.yes)
        hazards = {hazard: self.supports(*hazard[:2]) for hazard in RESUME_HAZARDS}
        warnings = (self._warning(*hazard, found) for hazard, found in hazards.items())
        return ResumePlan(
            resting_on(answer, *kept.values(), *hazards.values()),
            way,
            set_again=again,
            unverified=tuple(name for name in again if kept[name].unknown),
            warnings=tuple(filter(None, warnings)),
        )

    def swap_plan(self, destination: "Agent") -> SwapPlan:
        """A swap from this agent onto another, with a warning for each that cannot come back."""
        check_type("destination", destination, Agent, "an agent from matrix.agent(name)")
        source_plan, destination_plan = self.resume_plan(), destination.resume_plan()
        warnings = []
        for agent, plan in ((self, source_plan), (destination, destination_plan)):
            if not plan:
                warning = (
                    reasons.SWAP_WILL_START_OVER if plan.answer.no else reasons.SWAP_MAY_START_OVER
                )
                warnings.append(warning.format(agent=agent.id, reason=plan.answer.reason))
        return SwapPlan(source_plan, destination_plan, tuple(warnings))

    def clone_plan(self) -> ClonePlan:
        """What a clone of a session carries: its history, the history as text, or nothing."""
        answer, way = self._best_way("fork_history")
        if way is None:
            return ClonePlan(answer, None, "nothing" if answer.no else None)
        # Only the agent's own fork is drilled for them.
        kept = {setting: self.supports(f"fork.{setting}") for setting in SETTINGS}
        again = (name for name, it in kept.items() if way != "fork" or (it.applies and not it.yes))
        answer = resting_on(answer, *kept.values()) if way == "fork" else answer
        return ClonePlan(answer, way, "text" if way == "replay" else "history", tuple(again))

    def accepts_image(self, *, with_uri: bool = False, unknown_model: bool = False) -> Answer:
        """Whether a picture in a prompt reaches the model."""
        rows = {"images": True, "images.with_uri": with_uri, "images.unknown_model": unknown_model}
        return all_of([self.supports(row) for row, needed in rows.items() if needed])

    def can_steer(self) -> Answer:
        """Whether input can join a running turn. The value lists the ways."""
        return self.supports("steering")

    def can_cancel(self, *, tool_running: bool = False) -> CancelAnswer:
        """Whether a cancel ends the turn, and with `tool_running` also the command.

        `warnings` says what else was seen to go wrong, such as a session that needs a restart.
        """
        rows = ("interrupt", "interrupt.tool") if tool_running else ("interrupt",)
        answer = all_of([self.supports(row) for row in rows])
        warnings = (self._warning(*it, self.supports(*it[:2])) for it in CANCEL_HAZARDS)
        return CancelAnswer(**vars(answer), warnings=tuple(filter(None, warnings)))

    def runs_unasked(
        self, command: str, mode: str | None = None, *, similar: bool = False
    ) -> Answer:
        """Whether a shell command runs with no question. The default mode is a new session's.

        A command that was not tried is unknown, unless `similar` lets others speak for it.
        """
        check_type("command", command, str, "one string")
        if mode is not None:
            check_type("mode", mode, str, "a string")
        check_type("similar", similar, bool, "True or False")
        seen = self._runs(command, mode, similar=False)
        if not (similar and seen.unknown):
            return seen
        alike = self._runs(command, mode, similar=True)
        return replace(alike, basis="similar") if alike.basis and alike != seen else alike

    def accepts_mcp_server(self, transport: str, *, after_resume: bool = False) -> Answer:
        """Whether an MCP server that the client passes is called, and if asked after a resume."""
        check_type("transport", transport, str, "a string")
        if transport not in (drilled := self._rows["mcp"].words):
            only = ", ".join(drilled)
            return unknown(reasons.OTHER_TRANSPORT.format(transport=transport, drilled=only))
        called = self.supports("mcp", transport)
        if not (after_resume and called.yes):
            return called
        again = self.supports("restore.mcp")
        if again.no and all(self.supports("mcp", way) for way in drilled):
            reason = reasons.WHICH_TRANSPORT.format(reason=again.reason)
            again = replace(again, state=State.UNKNOWN, reason=reason)
        return resting_on(again, called)

    def instructions_file(self, *others: "Agent") -> Answer:
        """Whether one file reaches the model of this agent and of the others. It is the value."""
        for other in others:
            check_type("other", other, Agent, "an agent from matrix.agent(name)")
        reads = {
            file: [agent.supports("instructions", file) for agent in (self, *others)]
            for file in self._rows["instructions"].yes
        }
        if file := next((file for file, answers in reads.items() if all(answers)), None):
            return replace(resting_on(*reads[file]), reason=_reasons(reads[file]), value=file)
        failures = list(map(all_of, reads.values()))
        if doubts := [answer for answer in failures if answer.unknown]:
            return replace(doubts[0], value=None)
        return replace(resting_on(*failures), reason=_reasons(failures), value=None)

    def can_share_process(self) -> Answer:
        """Whether a second session works in the same process, during the first one's turn."""
        return self.supports("sessions.parallel")

    def usage_plan(self) -> UsagePlan:
        """How to get a turn's input tokens from what the agent reports.

        sum: the figure in the turn's end, or if that has none, its requests' figures added up.
        difference: subtract the previous turn's running total.
        lower_bound: the turn took at least this many. unusable: count them elsewhere.
        With `add_cached`, add the figures for cached tokens that stand beside each input figure.
        """
        answer = self.supports("usage")
        method = USAGE_METHODS.get(str(answer.value))
        if answer.yes and method is None:
            return UsagePlan(_doubted(answer, reasons.NO_ONE_METHOD), None)
        cached = self.supports("usage.cached")
        if answer.yes:
            answer, method = all_of([answer, cached]), "lower_bound" if cached.no else method
        return UsagePlan(answer, method, add_cached=cached.value == "apart")

    def _best_way(self, row: str) -> tuple[Answer, str | None]:
        answer = self.supports(row)
        way = next((way for way in self._rows[row].yes if self.supports(row, way)), None)
        if answer.yes and way is None:
            return _doubted(answer, reasons.NO_ONE_WAY), None
        return answer, way

    def _warning(self, row: str, word: str | bool, text: str, found: Answer) -> str:
        """A gap in a history must not hide a hazard that was seen beside it."""
        if not (found.unknown and found.applies and self._query.row_by_row):
            return text if found.yes else ""
        near = self._query.nearby(row)
        seen = reasons.a_few((r.version for r in near if judge_row(r, self._rows[row], word)), ", ")
        return seen and reasons.SEEN_NEARBY.format(warning=text, versions=seen)

    def _runs(self, command: str, mode: str | None, *, similar: bool) -> Answer:
        def in_mode(name: str | None) -> Answer:
            judge = partial(judge_command, command=command, mode=name, similar=similar)
            return self._query.answer("auto_run", judge)

        if mode is not None or not self._query.row_by_row:
            return in_mode(mode)
        # The initial mode and the grid may each come from other versions.
        initial = self.supports("initial_mode")
        if isinstance(initial.value, str):
            return resting_on(in_mode(initial.value), initial)
        # With no one mode, each result is judged in its own. That must leave no mode out.
        answer = in_mode(None)
        modes = [r for r in self._query.nearby("initial_mode") if "initial_mode" in r.cells]
        paired = answer.basis == initial.basis == "observed" and all(
            result.drilled("auto_run") for result in modes
        )
        if paired or not modes or not answer.applies:
            return resting_on(answer, initial)
        return unknown(reasons.INITIAL_MODE_UNKNOWN.format(reason=initial.reason))


def _doubted(answer: Answer, why: str) -> Answer:
    return replace(answer, state=State.UNKNOWN, reason=why.format(reason=answer.reason), value=None)


def _reasons(answers: Iterable[Answer]) -> str:
    return "; ".join(dict.fromkeys(answer.reason for answer in answers))


def check_word(what: str, word: object, words: Sequence[str]) -> None:
    """Refuse a misspelling, which is the caller's bug. As an unknown it would stay hidden."""
    if word not in words:
        raise ValueError(f"unknown {what} {word!r}. Choose from: {', '.join(words)}.")


def check_type(what: str, given: object, kind: type, expected: str) -> None:
    """Refuse a wrong type at once: the string "false" is true, and a datetime is no day."""
    if not isinstance(given, kind) or isinstance(given, datetime):
        raise TypeError(f"{what} must be {expected}, not {given!r}")


def _check_value(row: Row, value: str | bool) -> None:
    if row.shape in (Shape.CHOICE, Shape.WAYS):
        check_word(f"value of {row.name}", value, row.words)
    elif row.shape is Shape.GRID or not row.shape.fits(value):
        raise ValueError(f"{row.name} cannot have the value {value!r}")
