"""capdrill gate"""

import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from capdrill.claims.files import read_claims
from capdrill.claims.names import Naming
from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import ClaimsOption, JsonFlag, ThroughOption, gateway_named, only_one
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.untrusted import printable
from capdrill.matrix.file import open_results
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.gateways import judged_results
from capdrill.matrix.gate.pin import newest_meeting
from capdrill.matrix.gate.policy import read_policy
from capdrill.matrix.history import tracked
from capdrill.matrix.run_folder import latest_run
from capdrill.reports.gate import gate_json, gate_summary


def command(
    matrix: Annotated[
        Path, typer.Argument(metavar="MATRIX", help="A matrix.json, its folder, or a store.")
    ],
    claims: ClaimsOption = None,
    through: ThroughOption = None,
    baseline: Annotated[
        list[Path] | None,
        typer.Option(metavar="MATRIX", help="Fail on any change from this matrix or store."),
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="What is required or waived, and further names."),
    ] = None,
    suggest_policy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a policy to review, for what was not placed."),
    ] = None,
    allow_fakes: Annotated[
        bool, typer.Option("--allow-fakes", help="Judge fakes as if they were real agents.")
    ] = False,
    any_version: Annotated[
        bool, typer.Option("--any-version", help="Judge claims on versions that they do not pin.")
    ] = False,
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """Decide on a release. Exits 1 on a broken promise or drift, 3 if it cannot tell."""
    rules_file, old = only_one("--policy", policy), only_one("--baseline", baseline)
    if suggest_policy and not claims:
        raise InputError("--suggest-policy is for the names in a table, so it needs --claims")
    if suggest_policy and suggest_policy.is_file():
        raise InputError(
            f"{suggest_policy} exists. Name a new file, and pass that one with --policy"
        )
    results = open_results(latest_run(matrix))
    earlier = open_results(old) if old else None
    known = Naming.of([*results.targets, *(earlier.targets if earlier else ())])
    rules = read_policy(rules_file, known)
    naming = rules.naming.with_aliases({(each.id, each.aliases): None for each in results.targets})
    sheets = [replace(each, any_version=any_version) for each in read_claims(claims or (), naming)]
    today, pins, gateway = date.today(), [], gateway_named(through)
    decision = gate(
        results,
        rules,
        today,
        sheets=sheets,
        baseline=earlier,
        allow_fakes=allow_fakes,
        through=gateway,
    )
    if decision.exit:
        timelines, stopped = tracked(judged_results(results, gateway)), decision.agents_stopped
        own = [each for each in timelines if each.newest.id in stopped] or timelines
        pins = newest_meeting(own, rules, today, sheets, allow_fakes)
    folder = Path(results.folder)
    if suggest_policy:
        from capdrill.reports.policy_draft import draft_policy  # only this option needs it

        write_atomically(
            suggest_policy, draft_policy(decision.outcomes, replace(rules, naming=naming))
        )
        print(printable(f"Wrote {suggest_policy}. Review it, then use --policy."), file=sys.stderr)
    if as_json:
        print(json_text(gate_json(decision, folder, pins)), end="")
    else:
        print_summary(gate_summary(decision, folder, pins), layout)
    raise typer.Exit(decision.exit)
