"""capdrill merge"""

from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag
from capdrill.core.errors import Exit
from capdrill.core.files.writing import json_text
from capdrill.matrix.merge import merge_folders
from capdrill.matrix.run_folder import MATRIX
from capdrill.reports.findings import MatrixTotals
from capdrill.reports.summary import Summary, SummaryEntry
from capdrill.reports.terminal import echo


def command(
    matrices: Annotated[
        list[Path], typer.Argument(metavar="MATRIX...", help="Shards, or runs of other machines.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where matrix and evidence go.")],
    as_json: JsonFlag = False,
    proofs: Annotated[
        bool,
        typer.Option("--proofs", help="Of the evidence, keep only proofs, small enough to commit."),
    ] = False,
) -> None:
    """Make one matrix of several. Exits 3 if they conflict, which makes those cells unknown."""
    merged, path = merge_folders(matrices, out, proofs), out / MATRIX
    if as_json:
        conflicts = [vars(conflict) for conflict in merged.conflicts]
        print(json_text({"format_version": 1, "matrix": str(path), "conflicts": conflicts}), end="")
    else:
        entries = [
            SummaryEntry("conflict", f"{each.target} on {each.platform}, {each.row}: {each.reason}")
            for each in merged.conflicts
        ]
        headline = f"Wrote {path}: {MatrixTotals.of(merged.matrix.targets).sentence(None)}"
        echo(Summary(headline, [("Now unknown", entries)]).lines())
    raise typer.Exit(Exit.UNKNOWN if merged.conflicts else Exit.OK)
