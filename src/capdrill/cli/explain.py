import shlex
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.cli.show import PlatformOption, on_platform
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.names import row_named
from capdrill.matrix.file import load_matrix, matrix_path
from capdrill.reports.detail import explanation_json, explanation_lines
from capdrill.reports.disagreements import disagreements_of
from capdrill.reports.explained_cell import ExplainedCell, read_drilled
from capdrill.reports.terminal import echo
from capdrill.truth.records import Cell, TargetResult


def command(
    path: MatrixArgument,
    name: Annotated[str, typer.Argument(metavar="TARGET", help="For example: codex/cli.")],
    row: Annotated[str, typer.Argument(metavar="ROW", help="For example: resume.")],
    platform: PlatformOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell one cell's story: the claims, the proof, and the command that repeats it."""
    matrix = load_matrix(path)
    row, target = row_named(row, matrix.rows).name, on_platform(matrix, platform).find(name)
    cell = _cell(target, row)
    drilled = read_drilled(matrix_path(path).parent, cell.evidence)
    disputed = (each for each in disagreements_of(target, matrix.targets) if each.row == row)
    explained = ExplainedCell(target, row, cell, drilled, next(disputed, None))
    if as_json:
        print(json_text(explanation_json(explained)), end="")
    else:
        echo(explanation_lines(explained))


def _cell(target: TargetResult, row: str) -> Cell:
    if row in target.cells:
        return target.cells[row]
    if row in target.not_applicable:
        raise InputError(f"{row} does not apply to {target.label}: {target.not_applicable[row]}")
    drill = shlex.join(["capdrill", "run", target.label, "--row", row])
    raise InputError(
        f"{target.label} has no {row} cell. If its surface can have that row, drill it: {drill}"
    )
