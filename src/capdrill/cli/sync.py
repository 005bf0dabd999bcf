"""capdrill sync"""

import re
from dataclasses import asdict
from difflib import unified_diff
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capdrill.claims.sync import Leftover, SpecSync, plan_sync
from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.core.files.in_place import rewrite
from capdrill.core.files.writing import json_text
from capdrill.core.untrusted import one_line, printable
from capdrill.matrix.selection import results_for
from capdrill.truth.lineage import AgeLimit
from capdrill.truth.records import Verdict
from capdrill.truth.results import Results
from capdrill.truth.vocabulary import MAX_AGE_DAYS


def command(
    matrix: MatrixArgument,
    claims: Annotated[
        Path, typer.Argument(metavar="CLAIMS", help="An agentspecs harness file, or their folder.")
    ],
    write: Annotated[bool, typer.Option("--write", help="Apply the diff.")] = False,
    any_version: Annotated[
        bool, typer.Option("--any-version", help="Also correct a spec that pins other versions.")
    ] = False,
    max_age_days: Annotated[
        int, typer.Option(min=0, help="Correct nothing from older results.")
    ] = MAX_AGE_DAYS,
    as_json: JsonFlag = False,
) -> None:
    """Print the diff that corrects agentspecs YAML to what was observed."""
    direct = Results.open(matrix).through(None)
    choose = partial(results_for, results=direct, any_version=any_version)
    plans = plan_sync(choose, claims, AgeLimit(max_age_days), any_version)
    if write:
        rewrite({plan.path: plan.content for plan in plans if plan.changes})
    diff = "".join(map(_diff, plans))
    changes = [asdict(change) for plan in plans for change in plan.changes]
    left = [leftover for plan in plans for leftover in plan.left]
    if as_json:
        report = {"written": write, "diff": diff, "changes": changes}
        print(json_text(report | {"left": [asdict(leftover) for leftover in left]}), end="")
        return
    print(printable(diff), end="\n" if diff else "")
    _list("Wrong, and left for a person:", [x for x in left if x.verdict is not Verdict.UNKNOWN])
    _list("Not known, so not changed:", [x for x in left if x.verdict is Verdict.UNKNOWN])
    print(_summary(len(changes), write))


def _diff(plan: SpecSync) -> str:
    before, after = (
        re.sub(r"\r\n?", "\n", text).splitlines(keepends=True) for text in (plan.before, plan.after)
    )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in unified_diff(before, after, str(plan.path), str(plan.path))
    )


def _list(title: str, left: list[Leftover]) -> None:
    if left:
        print(title)
        for item in left:
            verdict = "" if item.verdict is Verdict.UNKNOWN else f" is {item.verdict}"
            claim = f" {item.row}{verdict}" if item.row else ""
            print(" ", one_line(f"{item.source}{claim}: {item.reason}", limit=10_000))
            if item.proposed:
                print("    Proposed, from the commands that ran. To accept it, paste it there:")
            for pattern in item.proposed:
                print(printable("      - '{}'".format(pattern.replace("'", "''"))))
        print()


def _summary(count: int, written: bool) -> str:
    claims = f"{count} claim{'' if count == 1 else 's'}"
    if not count:
        return "Nothing was corrected."
    return f"Corrected {claims}." if written else f"--write would correct {claims}."
