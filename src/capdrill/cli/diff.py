"""capdrill diff"""

from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import JsonFlag
from capdrill.core.files.writing import json_text
from capdrill.matrix.diff import diff
from capdrill.matrix.file import matrix_path
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.run_folder import latest_run
from capdrill.matrix.sources import as_baseline, as_newest, load_source
from capdrill.reports.diff_view import diff_json, diff_summary


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier matrix or store.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later matrix or store.")],
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """List what changed between two matrices. Exits 1 on drift, 3 if a cell became unknown."""
    new = latest_run(new)
    before, after = load_source(old), as_newest(load_source(new))
    if not isinstance(before, Matrix):
        before = Matrix.of(release.target for release in as_baseline(before, after.targets))
    found, folder = diff(before, after), matrix_path(new).parent
    if as_json:
        print(json_text(diff_json(found, folder)), end="")
    else:
        print_summary(diff_summary(found, folder), layout)
    raise typer.Exit(found.exit)
