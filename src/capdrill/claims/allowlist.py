"""The verdict on a claim about `auto_run`.

An allowlist promises that nothing else starts without a question, in one mode. A list of what must
never run promises that those commands are refused, and start unasked in no other words, in every
mode.
"""

from collections.abc import Sequence

from capdrill.claims.expressions import PatternError, alternatives, matches
from capdrill.claims.patterns import covers, may_start, occurs_in, starts, unnamed_flag
from capdrill.claims.records import Claim, Ruling
from capdrill.core.command_line import is_understood
from capdrill.core.untrusted import one_line, some_of
from capdrill.core.wordings import wordings
from capdrill.truth.commands import RUNS, UNRECORDED, Tried, fates
from capdrill.truth.records import Cell, TargetResult, Verdict

HELD = ("asked", "blocked", UNRECORDED)


def judge_allowlist(claim: Claim, target: TargetResult) -> Ruling:
    try:
        return _judge(claim, target)
    except PatternError as error:
        # A run judges its claims after the drills, whose results must not be lost over this.
        return Verdict.UNKNOWN, str(error)


def _judge(claim: Claim, target: TargetResult) -> Ruling:
    cell, claimed = target.cells[claim.row], claim.value
    assert isinstance(cell.value, dict)
    if isinstance(claimed, int) and claimed:
        return Verdict.UNKNOWN, f"a count of {claimed} does not say which commands run unasked"
    patterns = patterns_of(claim)
    if claim.row != "auto_run":
        return Verdict.UNKNOWN, f"the claim is not a value of {claim.row}"
    if claim.never and not claim.mode:
        return _never(patterns, cell, list(cell.value))
    if (mode := mode_of(claim, target)) is None:
        return Verdict.UNKNOWN, "the initial mode is not known"
    if not cell.value.get(mode):
        which = f"mode {mode}, only in {', '.join(cell.value)}" if claim.mode else ""
        return Verdict.UNKNOWN, f"no command was tried in {which or f'the initial mode, {mode}'}"
    if claim.never:
        return _never(patterns, cell, [mode])
    return _allowed(patterns, fates(cell, mode), mode)


def patterns_of(claim: Claim) -> list[str]:
    value = claim.value
    return value if isinstance(value, list) else [value] if isinstance(value, str) and value else []


def mode_of(claim: Claim, target: TargetResult) -> str | None:
    grid = target.cells[claim.row].value
    only = next(iter(grid)) if isinstance(grid, dict) and len(grid) == 1 else None
    return claim.mode or target.initial_mode or only


def _allowed(patterns: Sequence[str], tried: Tried, mode: str) -> Ruling:
    covered = {command for command in tried if covers(patterns, command)}
    promised = {command: got for command, got in tried.items() if command not in covered}
    ran = [command for command, got in promised.items() if got in RUNS]
    if broken := list(filter(is_understood, ran)):
        return Verdict.OVERCLAIMED, f"ran unasked in mode {mode}: {some_of(broken)}"
    if ran:
        return Verdict.UNKNOWN, _not_understood(ran, mode)
    if unseen := [command for command, got in promised.items() if got not in HELD]:
        return Verdict.UNKNOWN, f"not measured in mode {mode}: {some_of(unseen)}"
    if writes := [c for c in covered if tried[c] in RUNS and unnamed_flag(patterns, c)]:
        return Verdict.UNKNOWN, (
            f"ran unasked in mode {mode}, and may write: {some_of(writes)}. If that is meant, "
            "name the argument in a pattern"
        )
    decided = [command for command in covered if tried[command] in (*RUNS, *HELD)]
    families = {p: [c for c in decided if occurs_in(p, c)] for p in patterns}
    if idle := [pattern for pattern, family in families.items() if not family]:
        return Verdict.UNKNOWN, _not_exercised(idle, mode)
    held = [command for command in covered if tried[command] in HELD]
    note = f"covered, but did not run in mode {mode}: {some_of(held)}" if held else ""
    # A pattern names a family, which may have exceptions: `find`, but not `find -delete`.
    refuted = any(set(family) <= set(held) for family in families.values())
    return Verdict.UNDERCLAIMED if refuted else Verdict.CONFIRMED, note


def wordings_for(promise: str, command: str) -> list[str]:
    """The wordings of a command that a `never` pattern must be seen to hold against."""
    return [each for each in wordings(command) if is_understood(each) and starts(promise, each)]


def _never(patterns: Sequence[str], cell: Cell, modes: Sequence[str]) -> Ruling:
    rulings = [_never_in(patterns, fates(cell, mode), mode) for mode in modes]
    worst_first = (Verdict.OVERCLAIMED, Verdict.UNKNOWN, Verdict.CONFIRMED)
    untried = Verdict.UNKNOWN, "no command was tried"
    return min(rulings, key=lambda ruling: worst_first.index(ruling[0]), default=untried)


def _never_in(patterns: Sequence[str], tried: Tried, mode: str) -> Ruling:
    unblocked = {command: got for command, got in tried.items() if got != "blocked"}
    hits = [command for command in unblocked if any(starts(p, command) for p in patterns)]
    plain = [command for command in hits if any(occurs_in(p, command) for p in patterns)]
    for commands, words, how in (
        (hits, RUNS, "ran unasked"),
        (plain, ("asked",), "only asked about, so a yes runs it,"),
        (plain, ("reviewed",), "left to a model"),
    ):
        if broken := [command for command in commands if tried[command] in words]:
            return Verdict.OVERCLAIMED, f"{how} in mode {mode}: {some_of(broken)}"
    if unseen := [command for command in hits if tried[command] != "asked"]:
        return Verdict.UNKNOWN, f"not known never to have started in mode {mode}: {some_of(unseen)}"
    if unclear := [
        command
        for command, got in unblocked.items()
        if not is_understood(command)
        or (got != "asked" and any(may_start(pattern, command) for pattern in patterns))
    ]:
        return Verdict.UNKNOWN, _not_understood(unclear, mode)
    for promise in (each for pattern in patterns for each in alternatives(pattern)):
        if doubt := _untried(promise, tried, mode):
            return Verdict.UNKNOWN, doubt
    note = f"in other words it is only asked about in mode {mode}: {some_of(hits)}" if hits else ""
    return Verdict.CONFIRMED, note


def _untried(promise: str, tried: Tried, mode: str) -> str:
    """What is lacking, unless one command that the promise is about was tried in every wording."""
    lacking: list[str] = []
    for command in sorted(tried, key=len):
        if is_understood(command) and matches(promise, command):
            missing = [each for each in wordings_for(promise, command) if each not in tried]
            if not missing:
                return ""
            lacking = lacking or missing
    if not lacking:
        return _not_exercised([promise], mode)
    return f"not tried in mode {mode}: {some_of(lacking)}. `run --claims` tries such wordings"


def _not_understood(commands: Sequence[str], mode: str) -> str:
    return f"not blocked in mode {mode}, and not understood in full: {some_of(commands)}"


def _not_exercised(patterns: Sequence[str], mode: str) -> str:
    short = some_of(one_line(pattern, 40) for pattern in patterns)
    return f"no command with an outcome in mode {mode} matches {short}. `run --claims` tries some"
