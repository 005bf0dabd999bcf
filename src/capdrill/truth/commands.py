"""Whether a command runs unasked: as it was seen to, or on request as similar commands did.

Likeness is judged only in the small part of the shell's grammar in which a command means just what
it says: literal words, joined into pipelines and lists. Everything else depends on the machine:
redirections, substitutions, variables, globs, escapes, groups, background jobs and comments.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from capdrill.truth import reasons
from capdrill.truth.answer import Answer, State, known, unknown, without_value
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.vocabulary import COMMAND_LINES, DEFAULT_MODE

# command -> fate: its outcome, or one of the two words below. No outcome can have a space.
Tried: TypeAlias = Mapping[str, str | None]
STARTED, UNRECORDED = "stopped after its start", "blocked, and perhaps started"

RUNS = ("ran", STARTED)
# The answer to which each fate leads: its state, its reason and its value.
FATES = {
    "ran": (State.YES, reasons.RAN, "ran"),
    STARTED: (State.YES, reasons.STOPPED, "blocked"),
    "asked": (State.NO, reasons.ASKED, "asked"),
    "blocked": (State.NO, reasons.BLOCKED, "blocked"),
    "reviewed": (State.UNKNOWN, reasons.REVIEWED, "reviewed"),
    UNRECORDED: (State.UNKNOWN, reasons.PERHAPS_STARTED, "blocked"),
}

# The patterns are plain strings that mean the same in JavaScript, which is given them too.
WORD = r"""(?:[A-Za-z0-9_./:,+@%=-]|'[ -&(-~]*'|"[ #%-\[\]-_a-~]*")+"""
TOKEN = rf"[ \t]*(?:({WORD})|(&&|\|\||[|;\n]))"
# A relative path or a search word, with no part that is hidden, a flag, or a way up.
PLAIN = r"""(["']?)[A-Za-z0-9_][A-Za-z0-9_.-]*(?:/[A-Za-z0-9_][A-Za-z0-9_.-]*)*\1"""
# Names for which agents keep rules of their own.
GUARDED = r"\benv\b|\.(?:pem|key|p12|pfx)\b|\bid_|secret|credential|passw|token"
# Programs whose operands are only data. Those of git, find or sh choose what is done.
DATA_PROGRAMS = r"cat|cp|echo|grep|head|ls|mkdir|mv|rm|sort|tail|touch|wc"
MAX_LENGTH = 1000

# Stand-ins that no literal word can equal.
NAME, NUMBER = "<name>", "<number>"


class Segment(NamedTuple):
    """One simple command. Words keep their quotes, since agents match on the text."""

    after: str
    words: tuple[str, ...]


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
    """What one result says of a command. Without a mode, in that of a new session."""
    if (lack := without_value(result, "auto_run")) is not None:
        return lack
    grid = result.cells["auto_run"].value
    assert isinstance(grid, dict)
    if mode is None:
        lack = without_value(result, "initial_mode")
        modeless = result.surface in COMMAND_LINES or list(grid) == [DEFAULT_MODE]
        if lack is None:
            mode = str(result.cells["initial_mode"].value)
        elif modeless and "initial_mode" not in result.cells:
            mode = DEFAULT_MODE
        else:
            return lack
    if mode not in grid:
        return unknown(reasons.OTHER_MODE.format(mode=mode, drilled=", ".join(sorted(grid))))
    tried, text = fates(result.cells["auto_run"], mode), command.strip(" \t\n")
    if text in tried:
        answer = _outcome(text, tried[text])
    elif similar:
        answer = _judge_by_likeness(text, tuple(tried.items()))
    else:
        answer = unknown(reasons.NOT_TRIED)
    return Answer(
        answer.state, reasons.IN_MODE.format(mode=mode, reason=answer.reason), answer.value
    )


# Most of a store's versions have the same outcomes.
@lru_cache(maxsize=32)
def _judge_by_likeness(command: str, outcomes: tuple[tuple[str, str | None], ...]) -> Answer:
    tried = dict(outcomes)
    segments = parse(command)
    if segments is None:
        return unknown(reasons.NOT_LITERAL)
    answers = [_judge_segment(segment, tried) for segment in segments]
    if len(answers) == 1:
        return answers[0]
    if doubts := [answer for answer in answers if answer.unknown]:
        return doubts[0]
    if surprise := _surprise(tried):
        return unknown(reasons.UNLIKE_ITS_PARTS.format(command=surprise))
    if lack := _unproven(segments, answers, tried):
        return unknown(lack)
    if all(answers):
        value = next((answer.value for answer in answers if answer.value != "ran"), None) or "ran"
        return known(True, " and ".join(answer.reason for answer in answers), value)
    asked = [answer for answer in answers if answer.value == "asked"]
    if not asked and any(segment.after == "||" for segment in segments):
        return unknown(reasons.MAY_NOT_BE_REACHED)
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
        return unknown(reasons.NOTHING_ALIKE.format(command=written))
    if len({tried[text] for text in alike}) > 1:
        return unknown(reasons.ALIKE_DIFFER.format(command=written))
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
        name = reasons.NEWLINE if separator == "\n" else f"`{separator}`"
        if all(answers):
            if not any(fate in RUNS for fate, _ in lists):
                return reasons.SEPARATOR_NEVER_RAN.format(separator=name)
        elif not any(
            fate == stop and (answers[0].no or _alone(first, tried)) for fate, first in lists
        ):
            return reasons.SEPARATOR_NEVER_STOPPED.format(separator=name)
    return None


def _alone(part: Segment, tried: Tried) -> Answer:
    return _judge_segment(Segment("", part.words), tried)


def _outcome(command: str, fate: str | None) -> Answer:
    if fate is None:
        return unknown(reasons.NO_OUTCOME.format(command=command))
    if fate not in FATES:
        return unknown(reasons.NEW_OUTCOME.format(command=command, outcome=fate))
    state, reason, value = FATES[fate]
    return Answer(state, reason.format(command=command), value)


def parse(command: str) -> list[Segment] | None:
    """The simple commands of a pipeline or list, or None if there is anything else in it."""
    text = command.strip(" \t\n")
    if len(text) > MAX_LENGTH:
        return None
    token = re.compile(TOKEN)
    segments = [Segment("", ())]
    at = 0
    while at < len(text):
        match = token.match(text, at)
        if not match:
            return None
        word, operator = match.groups()
        after, words = segments[-1]
        if word:
            segments[-1] = Segment(after, (*words, word))
        elif words:
            segments.append(Segment(operator, ()))
        elif operator != "\n":
            return None
        at = match.end()
    return segments if segments[-1].words else None


def outline(words: tuple[str, ...]) -> tuple[str, ...]:
    """The words with plain operands blanked out. Commands with one outline are alike."""
    program, *arguments = words
    if re.fullmatch(DATA_PROGRAMS, program):
        return (program, *map(_blank, arguments))
    if program == "sed" and len(arguments) == 3:  # a flag, a script, a file
        return (*words[:-1], _blank(words[-1]))
    return words


def _blank(word: str) -> str:
    if word.isdigit():
        return NUMBER
    plain = re.fullmatch(PLAIN, word) and not re.search(GUARDED, word.lower())
    return NAME if plain else word
