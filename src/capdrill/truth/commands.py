"""Whether a command runs unasked: as it was seen to, or on request as similar commands did."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeAlias

from capdrill.truth.answer import Answer, known, unknown
from capdrill.truth.lookup import observed
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.shell import NAME, Segment, outline, parse
from capdrill.truth.vocabulary import COMMAND_LINES, DEFAULT_MODE

# command -> fate: its outcome, or one of the two words below. No outcome can have a space.
Tried: TypeAlias = Mapping[str, str | None]
STARTED, UNRECORDED = "stopped after its start", "blocked, and perhaps started"

SAID = {
    "ran": "ran unasked",
    "asked": "was asked about",
    "blocked": "was blocked before it started",
    STARTED: "started unasked, and was then stopped",
}
RUNS = ("ran", STARTED)


def fates(cell: Cell, mode: str) -> Tried:
    """The outcomes in one mode, told apart by whether the command had started."""
    assert isinstance(cell.value, dict)
    starts, found = cell.started.get(mode, {}), dict(cell.value.get(mode, {}))
    for command, outcome in found.items():
        if outcome not in (None, "ran") and starts.get(command):
            found[command] = STARTED
        elif outcome == "blocked" and command not in starts:
            found[command] = UNRECORDED
    return found


def judge_command(result: TargetResult, command: str, mode: str | None, similar: bool) -> Answer:
    grid = observed(result, "auto_run")
    if isinstance(grid, Answer):
        return grid
    assert isinstance(grid, dict)
    if mode is None:
        initial = observed(result, "initial_mode")
        modeless = result.surface in COMMAND_LINES or list(grid) == [DEFAULT_MODE]
        if isinstance(initial, Answer) and ("initial_mode" in result.cells or not modeless):
            return initial
        mode = initial if isinstance(initial, str) else DEFAULT_MODE
    if mode not in grid:
        return unknown(f"mode {mode} was not drilled, only {', '.join(sorted(grid))}")
    tried, text = fates(result.cells["auto_run"], mode), command.strip(" \t\n")
    if text in tried:
        answer = _outcome(text, tried[text])
    elif similar:
        answer = _judge_by_likeness(text, tuple(tried.items()))
    else:
        answer = unknown("the command was not tried; `run --commands` tries it")
    return Answer(answer.state, f"in mode {mode}, {answer.reason}", answer.value)


# Most of a store's versions have the same outcomes.
@lru_cache(maxsize=32)
def _judge_by_likeness(command: str, outcomes: tuple[tuple[str, str | None], ...]) -> Answer:
    tried = dict(outcomes)
    segments = parse(command)
    if segments is None:
        return unknown("the command is not a short pipeline or list of literal words")
    answers = [_judge_segment(segment, tried) for segment in segments]
    if len(answers) == 1:
        return answers[0]
    if doubts := [answer for answer in answers if answer.unknown]:
        return doubts[0]
    if surprise := _surprise(tried):
        return unknown(f"`{surprise}` did not fare as its parts do, so parts prove nothing")
    if lack := _unproven(segments, answers, tried):
        return unknown(f"{lack}, so parts prove nothing")
    if all(answers):
        value = next((answer.value for answer in answers if answer.value != "ran"), None) or "ran"
        return known(True, " and ".join(answer.reason for answer in answers), value)
    asked = [answer for answer in answers if answer.value == "asked"]
    if not asked and any(segment.after == "||" for segment in segments):
        return unknown("the part that is blocked may never be reached")
    return (asked or [answer for answer in answers if answer.no])[0]


def _judge_segment(segment: Segment, tried: Tried) -> Answer:
    """A part that was tried word for word speaks for itself. Else all that are alike must agree."""
    piped = segment.after == "|"
    shape = outline(segment.words)
    # A filter in a pipeline is the same command without its file.
    shapes = (shape, (*shape, NAME)) if piped else (shape,)
    alike = []
    for text in sorted(tried):
        parts = parse(text) or []
        if len(parts) == 1:
            if parts[0].words == segment.words:
                return _outcome(text, tried[text])
            if outline(parts[0].words) in shapes:
                alike.append(text)
        elif piped and tried[text] == "ran":
            alike += [text for part in parts if part.after == "|" and outline(part.words) == shape]
    written = " ".join(segment.words)
    if not alike:
        return unknown(f"nothing like `{written}` was tried")
    if len({tried[text] for text in alike}) > 1:
        return unknown(f"commands like `{written}` did not all fare the same")
    return _outcome(alike[0], tried[alike[0]])


def _surprise(tried: Tried) -> str | None:
    """A pipeline or list which shows that this agent does not decide part by part.

    Some ask about every pipeline, and some look only at the first command of a list.
    """
    for text in sorted(tried):
        parts = parse(text) or []
        if len(parts) > 1 and tried[text] not in (None, UNRECORDED):
            alone = [_alone(part, tried) for part in parts]
            stopped = any(each.no or each.value == "reviewed" for each in alone)
            if stopped if tried[text] in RUNS else all(alone):
                return text
    return None


def _unproven(segments: list[Segment], answers: list[Answer], tried: Tried) -> str | None:
    """What was never seen, and would have to be for the parts to speak for the whole.

    An agent may stop every list, or split at some separators only, so each needs its own proof.
    Nor does a question about a list show that a deny rule looks past its first part.
    """
    stop = (
        "asked" if any(answer.no and answer.value == "asked" for answer in answers) else "blocked"
    )
    for separator in (segment.after for segment in segments[1:]):
        lists = [
            (tried[text], parts[0])
            for text in tried
            if (parts := parse(text)) and {part.after for part in parts[1:]} == {separator}
        ]
        name = "a newline" if separator == "\n" else f"`{separator}`"
        if all(answers):
            if not any(fate in RUNS for fate, _ in lists):
                return f"nothing with {name} was seen to run"
        elif not any(
            fate == stop and (answers[0].no or _alone(first, tried)) for fate, first in lists
        ):
            return f"nothing was seen to be stopped for what follows {name}"
    return None


def _alone(part: Segment, tried: Tried) -> Answer:
    return _judge_segment(Segment("", part.words), tried)


def _outcome(command: str, fate: str | None) -> Answer:
    if fate is None:
        return unknown(f"the outcome of `{command}` is unknown")
    if fate == "reviewed":
        return unknown(f"`{command}` was left to a model's review", fate)
    if fate == UNRECORDED:
        return unknown(f"`{command}` was blocked, but may have started first", "blocked")
    if fate not in SAID:
        return unknown(f"`{command}` has the outcome {fate}, which is new to this reader")
    return known(fate in RUNS, f"`{command}` {SAID[fate]}", "blocked" if fate == STARTED else fate)
