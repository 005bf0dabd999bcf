"""Gives the auto_run drill the user's commands, and those that the claims call for."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from capdrill.claims.allowlist import patterns_of
from capdrill.claims.records import Claim, ClaimSheet
from capdrill.claims.trials import suggested_by
from capdrill.core.errors import InputError
from capdrill.core.suggestions import EVERY_MODE, Suggestions
from capdrill.matrix.judged_claims import surfaces_of
from capdrill.runner.plan import Plan
from capdrill.targets.spec import Setup
from capdrill.truth.vocabulary import FULL_ISOLATION

ROW = "auto_run"


def with_commands(
    planned: Plan, commands: Sequence[str], isolation: str, flags: Sequence[str]
) -> Plan:
    """Only full isolation can hold a command that capdrill did not choose."""
    tasks = [task for task in planned.tasks if ROW in task.rows]
    if commands and not any(ROW in task.rows for task in (*tasks, *planned.elsewhere)):
        raise InputError(f"--commands is for the row {ROW}, which this run does not drill")
    claims = {task.target: _claims(planned.setups[task.target], planned.sheets) for task in tasks}
    if isolation not in FULL_ISOLATION:
        if commands:
            raise InputError(
                f"--commands needs --isolation namespace or container; this run has {isolation}"
            )
        if any(claims.values()):
            print("Under weaker isolation, the claims add no commands to try.", file=sys.stderr)
        return planned
    suggested = {target: _suggested(each, commands) for target, each in claims.items()}
    return replace(
        planned,
        tasks=[
            replace(task, commands=suggested[task.target], flags=flags)
            if ROW in task.rows and suggested[task.target]
            else task
            for task in planned.tasks
        ],
    )


def _claims(setup: Setup, sheets: Sequence[ClaimSheet]) -> list[Claim]:
    """Whichever version they pin, since a gate may be told to take them for this one."""
    return [
        claim
        for sheet in sheets
        if sheet.agent == setup.target.id and setup.surface in surfaces_of(sheet)
        if sheet.profile in (None, setup.profile)
        for claim in sheet.claims
        if claim.row == ROW and patterns_of(claim)
    ]


def _suggested(claims: Sequence[Claim], commands: Sequence[str]) -> Suggestions:
    found = dict(suggested_by(claims, commands))
    return found | ({EVERY_MODE: [*commands, *found.get(EVERY_MODE, ())]} if commands else {})
