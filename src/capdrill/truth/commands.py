"""Whether a command runs unasked, judged from the commands that were tried in the same mode."""

from collections.abc import Mapping
from typing import TypeAlias

from capdrill.truth.answer import Answer, known, unknown
from capdrill.truth.lookup import observed
from capdrill.truth.records import TargetResult
from capdrill.truth.shell import NAME, Segment, outline, parse
from capdrill.truth.vocabulary import COMMAND_LINES, DEFAULT_MODE

# command -> outcome
Tried: TypeAlias = Mapping[str, str | None]

SAID = {"ran": "ran unasked", "asked": "was asked about", "blocked": "was blocked"}


def judge_command(result: TargetResult, command: str, mode: str | None) -> Answer:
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
    answer = _judge(command, grid[mode])
    return Answer(answer.state, f"in mode {mode}, {answer.reason}", answer.value)


def _judge(command: str, tried: Tried) -> Answer:
    if (text := command.strip(" \t\n")) in tried:
        return _outcome(text, tried[text])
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
    if lack := _unproven(segments, all(answers), tried):
        return unknown(f"{lack}, so parts prove nothing")
    if all(answers):
        return known(True, " and ".join(answer.reason for answer in answers), "ran")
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
        if len(parts) > 1 and tried[text] is not None:
            alone = [_judge_segment(Segment("", part.words), tried).value for part in parts]
            stopped = any(outcome not in ("ran", None) for outcome in alone)
            if stopped == (tried[text] == "ran"):
                return text
    return None


def _unproven(segments: list[Segment], runs: bool, tried: Tried) -> str | None:
    """What was never seen, and would have to be for the parts to speak for the whole."""
    seen = {text: _joins(parse(text) or []) for text in tried if tried[text] is not None}
    for join in _joins(segments):
        if not any(join in joins for joins in seen.values()):
            return f"no {join} was tried with a known outcome"
    outcomes = {tried[text] for text, joins in seen.items() if joins}
    if runs:  # it may stop them all
        return None if "ran" in outcomes else "no pipeline or list was seen to run"
    # It may look only at the first command.
    return None if outcomes & {"asked", "blocked"} else "no pipeline or list was seen to be stopped"


def _joins(segments: list[Segment]) -> list[str]:
    return ["pipeline" if segment.after == "|" else "list" for segment in segments[1:]]


def _outcome(command: str, outcome: str | None) -> Answer:
    if outcome is None:
        return unknown(f"the outcome of `{command}` is unknown")
    if outcome == "reviewed":
        return unknown(f"`{command}` was left to a model's review", outcome)
    if outcome not in SAID:
        return unknown(f"`{command}` has the outcome {outcome}, which is new to this reader")
    return known(outcome == "ran", f"`{command}` {SAID[outcome]}", outcome)
