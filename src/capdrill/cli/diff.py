"""capdrill diff"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import JsonFlag, gateway_named
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.matrix.diff import diff
from capdrill.matrix.file import open_results
from capdrill.matrix.run_folder import latest_run
from capdrill.matrix.through import exit_of, pairs_in
from capdrill.reports.diff import diff_json, diff_summary
from capdrill.reports.through import through_json, through_summary


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier matrix or store.")],
    new: Annotated[
        Path | None, typer.Argument(metavar="[NEW]", help="The later matrix or store.")
    ] = None,
    through: Annotated[
        str | None,
        typer.Option(
            metavar="GATEWAY",
            help="With one matrix: list what this gateway loses. With two: compare its results.",
        ),
    ] = None,
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """List what changed between two matrices, or what a gateway loses.

    Exits 1 on drift or a loss, and 3 if it could not tell.
    """
    through = gateway_named(through)
    if new is not None:
        earlier, after = open_results(old), open_results(latest_run(new)).through(through)
        # The earlier results may be through another release of the gateway.
        before = earlier.through(after.gateways[0].name if through else None)
        found, folder = diff(before, after), Path(after.folder)
        status, answer = found.exit, partial(diff_json, found, folder)
        summary = partial(diff_summary, found, folder)
    elif through is not None:
        results = open_results(latest_run(old))
        pairs = pairs_in(results, through)
        status, answer = exit_of(pairs), partial(through_json, pairs)
        summary = partial(through_summary, pairs, Path(results.folder))
    else:
        raise InputError("diff takes two matrices, OLD and NEW, or one and --through GATEWAY")
    if as_json:
        print(json_text(answer()), end="")
    else:
        print_summary(summary(), layout)
    raise typer.Exit(status)
