"""The commands that a user adds to `auto_run`: those of --commands, and those of the claims.

A file of commands has one a line, or a YAML list.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.claims.allowlists import suggested_by
from capdrill.claims.claim import Claim, ClaimSheet
from capdrill.claims.files import STDIN
from capdrill.core.command_line import parse_line
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.files.yamldoc import parse_yaml
from capdrill.core.suggestions import EVERY_MODE, Suggestions
from capdrill.core.untrusted import one_line
from capdrill.runner.job import as_given
from capdrill.runner.plan import RunPlan, RunRequest, claims_for
from capdrill.targets.spec import TargetSetup
from capdrill.truth.vocabulary import FULL_ISOLATION

MOST_COMMANDS = 500
LONGEST_COMMAND = 4000

_YAML = re.compile(r"(\s*#.*\n)*\s*(-\s|---|\[\s*[\"'\]]|\[\w)")
# What an editor or a web page slips in. A shell would take it for a part of a word.
_INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028\u2029\ufeff]")

# How a command begins: with a program, a variable or the shell's own syntax.
_BEGINNING = re.compile(
    r"""(["']?)(?=\S*[^\W\d])[\w.~/\\][\w.+@~/-]*(?<!\.)\1(\s|$|[;|&<(]|>\S)"""
    r"""|\w+\+?=|"?\$[\w{(]|\(|[.:!{]\s|:$|\[\[? (?!\])"""
)
# What a word processor makes of quotes and of `--`.
_TYPESET = re.compile("[\u2013\u2014\u2018\u201c]")
ROW = "auto_run"


def read_commands(paths: Sequence[Path]) -> tuple[str, ...]:
    commands: dict[str, None] = {}
    for path in paths:
        if not (entries := list(_entries(path))):
            raise InputError(f"{path}: no commands found. Expected one a line, or a YAML list.")
        for number, command in entries:
            commands[command] = None
            too_many = len(commands) > MOST_COMMANDS and f"more than {MOST_COMMANDS} commands, at"
            if fault := too_many or _fault(command):
                raise InputError(f"{path}:{number}: {fault}: {one_line(command, 200)}")
    return tuple(commands)


def _entries(path: Path) -> Iterator[tuple[int, str]]:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    if path.suffix.lower() in (".yaml", ".yml", ".json") or _YAML.match(text):
        root = parse_yaml(text, path)
        if not (root.is_list or root.is_empty):
            root.fail("expected a list, with `- ` before each command")
        for item in root.items():
            if item.is_list or item.is_mapping or not item.text().strip():
                item.fail("expected a command. Put quotes around one that has `: ` in it")
            yield item.line, item.text().strip()
    else:
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        yield from ((number, line) for number, line in lines if line and not line.startswith("#"))


def _fault(command: str) -> str:
    if len(command) > LONGEST_COMMAND:
        return f"longer than {LONGEST_COMMAND} characters"
    if found := _INVISIBLE.search(command):
        return f"the invisible character U+{ord(found[0]):04X} is in"
    if not _BEGINNING.match(command):
        return "this does not begin with a program. Take away any prompt, list mark or quotes"
    line = parse_line(command)
    if line is None or not line.whole or (len(command) - len(command.rstrip("\\"))) % 2:
        return "cannot parse all of this as a shell command. If it is one, quote its arguments"
    if any(_TYPESET.match(word.text) for part in line.parts for word in part.arguments):
        return "a word begins with a typeset quote or dash. Write it as in a terminal"
    return "" if line.parts or line.writes else "this starts no command"


def with_commands(
    planned: RunPlan, request: RunRequest, commands: Sequence[str], isolation: str
) -> RunPlan:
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
            replace(task, commands=suggested[task.target], flags=_origin(request))
            if ROW in task.rows and suggested[task.target]
            else task
            for task in planned.tasks
        ],
    )


def _claims(setup: TargetSetup, sheets: Sequence[ClaimSheet]) -> list[Claim]:
    return [claim for claim in claims_for(setup, sheets) if claim.row == ROW and claim.patterns]


def _suggested(claims: Sequence[Claim], commands: Sequence[str]) -> Suggestions:
    found = dict(suggested_by(claims, commands))
    return found | ({EVERY_MODE: [*commands, *found.get(EVERY_MODE, ())]} if commands else {})


def _origin(request: RunRequest) -> list[str]:
    files = {"--commands": request.commands, "--claims": request.claims}
    named = (
        (flag, str(path) if path == STDIN else as_given(path.resolve()))
        for flag, paths in files.items()
        for path in paths
    )
    return [word for pair in named for word in pair]
