"""capdrill gate"""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from capdrill.claims.files import read_claims
from capdrill.claims.naming import Naming
from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import ClaimsOption, JsonFlag, MatrixArgument, only_one
from capdrill.core.files.writing import json_text
from capdrill.matrix.file import load_matrix, matrix_path
from capdrill.matrix.gate import gate
from capdrill.matrix.policy import read_policy
from capdrill.matrix.run_folder import latest_run
from capdrill.reports.gate_view import gate_json, gate_summary


def command(
    matrix: MatrixArgument,
    claims: ClaimsOption = None,
    baseline: Annotated[
        list[Path] | None,
        typer.Option(metavar="MATRIX", help="Fail on any change from this matrix."),
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="What is required or waived, and further names."),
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
    """Decide on a release. Exits 1 on an overclaim or drift, 3 if it cannot tell."""
    rules_file, old = only_one("--policy", policy), only_one("--baseline", baseline)
    matrix = latest_run(matrix)
    drilled, earlier = load_matrix(matrix), load_matrix(old) if old else None
    known = Naming.of([*drilled.targets, *(earlier.targets if earlier else ())])
    rules = read_policy(rules_file, known)
    naming = rules.naming.with_aliases((target.id, target.aliases) for target in drilled.targets)
    sheets = read_claims(claims or (), naming)
    decision = gate(
        drilled,
        rules,
        date.today(),
        sheets=[replace(sheet, any_version=any_version) for sheet in sheets],
        baseline=earlier,
        allow_fakes=allow_fakes,
    )
    folder = matrix_path(matrix).parent
    if as_json:
        print(json_text(gate_json(decision, folder)), end="")
    else:
        print_summary(gate_summary(decision, folder), layout)
    raise typer.Exit(decision.exit)
