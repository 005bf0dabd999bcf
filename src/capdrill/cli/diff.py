"""capdrill diff"""

from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import JsonFlag
from capdrill.core.files.writing import json_text
from capdrill.matrix.diff import diff
from capdrill.matrix.file import open_results
from capdrill.matrix.run_folder import latest_run
from capdrill.reports.diff import diff_json, diff_summary


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier matrix or store.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later matrix or store.")],
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """List what changed between two matrices. Exits 1 on drift, 3 if a cell became unknown."""
    before, after = open_results(old), open_results(latest_run(new))
    found, folder = diff(before, after), Path(after.folder)
    if as_json:
        print(json_text(diff_json(found, folder)), end="")
    else:
        print_summary(diff_summary(found, folder), layout)
    raise typer.Exit(found.exit)
