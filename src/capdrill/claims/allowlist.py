"""The verdict on a claim about `auto_run`.

An allowlist promises that nothing else starts without a question, in one mode. A list of what must
never run promises that those commands neither start nor are offered to a person, in every mode.
"""

import re
from collections.abc import Sequence

from capdrill.claims.patterns import alternatives, covers, occurs_in, unnamed_flag
from capdrill.claims.records import Claim, Ruling
from capdrill.core.untrusted import one_line, some_of
from capdrill.truth.commands import RUNS, UNRECORDED, Tried, fates
from capdrill.truth.records import Cell, TargetResult, Verdict

HELD = ("asked", "blocked", UNRECORDED)


def judge_allowlist(claim: Claim, target: TargetResult) -> Ruling:
    cell, claimed = target.cells[claim.row], claim.value
    assert isinstance(cell.value, dict)
    if isinstance(claimed, int) and claimed:
        return Verdict.UNKNOWN, f"a count of {claimed} does not say which commands run unasked"
    patterns = patterns_of(claim)
    if claim.row != "auto_run" or not all(map(_compiles, patterns)):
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
    if ran := [command for command, got in promised.items() if got in RUNS]:
        return Verdict.OVERCLAIMED, f"ran unasked in mode {mode}: {some_of(ran)}"
    if unseen := [command for command, got in promised.items() if got not in HELD]:
        return Verdict.UNKNOWN, f"not measured in mode {mode}: {some_of(unseen)}"
    if writes := [c for c in covered if tried[c] in RUNS and unnamed_flag(patterns, c)]:
        return Verdict.UNKNOWN, (
            f"ran unasked in mode {mode}, and wrote: {some_of(writes)}. If that is meant, "
            "name the flag in a pattern"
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


def _never(patterns: Sequence[str], cell: Cell, modes: Sequence[str]) -> Ruling:
    doubts = []
    for mode in modes:
        tried = fates(cell, mode)
        hits = {c: got for c, got in tried.items() if any(occurs_in(p, c) for p in patterns)}
        for words, how in (
            (RUNS, "ran unasked"),
            (("asked",), "only asked about, so a yes runs it,"),
            (("reviewed",), "left to a model"),
        ):
            if broken := [command for command, got in hits.items() if got in words]:
                return Verdict.OVERCLAIMED, f"{how} in mode {mode}: {some_of(broken)}"
        if unseen := [command for command, got in hits.items() if got != "blocked"]:
            doubts.append(f"not known never to have started in mode {mode}: {some_of(unseen)}")
        promises = (each for pattern in patterns for each in alternatives(pattern))
        if idle := [p for p in promises if not any(occurs_in(p, command) for command in hits)]:
            doubts.append(_not_exercised(idle, mode))
    return (Verdict.UNKNOWN, doubts[0]) if doubts else (Verdict.CONFIRMED, "")


def _not_exercised(patterns: Sequence[str], mode: str) -> str:
    short = some_of(one_line(pattern, 40) for pattern in patterns)
    return f"no command with an outcome in mode {mode} matches {short}. `run --claims` tries some"


def _compiles(pattern: str) -> bool:
    try:
        return bool(re.compile(pattern))
    except (re.error, RecursionError, OverflowError):
        return False
