import sys
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag, MatrixArgument, ThroughOption, gateway_named
from capdrill.core.files.writing import json_text
from capdrill.core.untrusted import one_line
from capdrill.matrix.file import matrix_json, open_results
from capdrill.matrix.selection import find_result, in_version, left_out, on_platform
from capdrill.matrix.through import paired
from capdrill.reports.findings import disagreements_of
from capdrill.reports.glance import glance_lines
from capdrill.reports.phrases import as_argument
from capdrill.reports.show import hazard_lines, matrix_lines, target_lines
from capdrill.reports.terminal import echo
from capdrill.truth.results import Results

PlatformOption = Annotated[
    str | None, typer.Option(help="Only this platform, in a matrix that was merged from several.")
]


def command(
    path: MatrixArgument,
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="Print all about this target only.")
    ] = None,
    every_row: Annotated[
        bool, typer.Option("--all", help="Print every target, row, hazard and claim.")
    ] = False,
    through: ThroughOption = None,
    platform: PlatformOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a matrix on one screen. Of a store: each target's newest version, or the one named."""
    every = open_results(path)
    results = every.through(gateway_named(through)) if target or through else every
    whole, name = in_version(results, target) if target else (results.newest(), "")
    whole = matrix = on_platform(whole, platform)
    if target:
        matrix = Results.of([find_result(whole, name)])
    pairs = paired([*matrix.targets, *every.through(None).targets]) if through else []
    if not target and pairs:
        halves = {pair.direct.setup: pair.direct for pair in pairs}
        matrix = Results.of([*halves.values(), *matrix.targets], matrix.shard)
    if as_json:
        print(json_text(matrix_json(matrix)), end="")
    elif target:
        disputes = disagreements_of(matrix.targets[0], whole.targets)
        echo(target_lines(matrix.targets[0], disputes, pairs[0] if pairs else None))
    else:
        only = ["--platform", platform] if platform else []
        only += ["--through", through] if through else []
        again = ["capdrill", "show", as_argument(path), *only]
        if every_row:
            echo(matrix_lines(matrix, again, every_row=True, after_table=hazard_lines(matrix)))
        else:
            echo(glance_lines(matrix, again))
    for remark in left_out(results, matrix.targets, with_rows=bool(target)):
        print(one_line(remark, limit=10_000), file=sys.stderr)
