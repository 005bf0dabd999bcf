from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.writing import json_text
from capdrill.matrix.file import load_matrix, matrix_json
from capdrill.matrix.matrix import Matrix
from capdrill.reports.detail import target_lines
from capdrill.reports.disagreements import disagreements_of
from capdrill.reports.table import print_matrix
from capdrill.reports.terminal import echo

PlatformOption = Annotated[
    str | None, typer.Option(help="Only this platform, in a matrix that was merged from several.")
]


def command(
    path: MatrixArgument,
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="Print all about this target only.")
    ] = None,
    every_row: Annotated[
        bool, typer.Option("--all", help="Print every row, not only the headline ones.")
    ] = False,
    platform: PlatformOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a matrix as a table."""
    whole = matrix = on_platform(load_matrix(path), platform)
    if target:
        matrix = Matrix.of([matrix.find(target)])
    if as_json:
        print(json_text(matrix_json(matrix)), end="")
    elif target:
        echo(target_lines(matrix.targets[0], disagreements_of(matrix.targets[0], whole.targets)))
    else:
        print_matrix(matrix, every_row=every_row)


def on_platform(matrix: Matrix, platform: str | None) -> Matrix:
    if platform is None:
        return matrix
    platforms = {target.platform for target in matrix.targets}
    if platform not in platforms:
        raise InputError(
            f"the matrix has no platform {platform!r}. {suggestion(platform, platforms)}"
        )
    return Matrix.of((each for each in matrix.targets if each.platform == platform), matrix.shard)
