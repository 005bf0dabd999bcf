import shlex
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.cli.show import PlatformOption, on_platform
from capdrill.core.errors import InputError
from capdrill.core.rows import row_named
from capdrill.reports.detail import explanation_json, explanation_lines
from capdrill.reports.dossier import Dossier, read_drilled
from capdrill.reports.terminal import echo
from capdrill.results.files import json_text
from capdrill.results.matrix import Cell, TargetResult
from capdrill.results.matrix_file import load_matrix, matrix_path


def command(
    path: MatrixArgument,
    name: Annotated[str, typer.Argument(metavar="TARGET", help="For example: codex/cli.")],
    row: Annotated[str, typer.Argument(metavar="ROW", help="For example: resume.")],
    platform: PlatformOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell one cell's story: the claims, the proof, and the command that repeats it."""
    row = row_named(row).name
    target = on_platform(load_matrix(path), platform).find(name)
    cell = _cell(target, row)
    dossier = Dossier(target, row, cell, read_drilled(matrix_path(path).parent, cell.evidence))
    if as_json:
        print(json_text(explanation_json(dossier)), end="")
    else:
        echo(explanation_lines(dossier))


def _cell(target: TargetResult, row: str) -> Cell:
    if row in target.cells:
        return target.cells[row]
    if row in target.not_applicable:
        raise InputError(f"{row} does not apply to {target.label}: {target.not_applicable[row]}")
    drill = shlex.join(["capdrill", "run", target.label, "--row", row])
    raise InputError(
        f"{target.label} has no {row} cell. If its surface can have that row, drill it: {drill}"
    )
