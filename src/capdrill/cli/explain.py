from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.layout import Layout
from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.cli.show import PlatformOption
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.names import row_named
from capdrill.matrix.file import open_results
from capdrill.matrix.selection import on_platform, result_with_row
from capdrill.reports.bug_report import bug_report
from capdrill.reports.explain import (
    ExplainedCell,
    explanation_json,
    explanation_lines,
    read_drilled,
)
from capdrill.reports.findings import disagreements_of
from capdrill.reports.phrases import run_command
from capdrill.reports.terminal import echo
from capdrill.targets.shipped import built_in_names
from capdrill.truth.records import Cell, TargetResult, rows_in


def command(
    path: MatrixArgument,
    name: Annotated[str, typer.Argument(metavar="TARGET", help="For example: codex/cli.")],
    row: Annotated[str, typer.Argument(metavar="ROW", help="For example: resume.")],
    platform: PlatformOption = None,
    engine: Annotated[
        str | None, typer.Option(help="This engine of the version, and not its newest.")
    ] = None,
    as_json: JsonFlag = False,
    format: Annotated[
        Layout,
        typer.Option(case_sensitive=False, help="markdown is a bug report for the agent's makers."),
    ] = Layout.TEXT,
) -> None:
    """Tell one cell's story: the claims, the proof, and the command that repeats it."""
    if as_json and format is Layout.MARKDOWN:
        raise InputError("--json and --format markdown cannot be used together")
    matrix = open_results(path)
    row = row_named(row, rows_in(matrix.targets)).name
    target = result_with_row(on_platform(matrix, platform), name, row, engine)
    cell = _cell(target, row)
    drilled = read_drilled(Path(matrix.folder), cell.evidence)
    disputed = (each for each in disagreements_of(target, matrix.targets) if each.row == row)
    explained = ExplainedCell(target, row, cell, drilled, next(disputed, None))
    if as_json:
        print(json_text(explanation_json(explained)), end="")
    elif format is Layout.MARKDOWN:
        print(bug_report(explained, _package(explained)), end="")
    else:
        echo(explanation_lines(explained))


def _package(explained: ExplainedCell) -> str:
    """Known only for a target that capdrill ships. A user's own file may install anything."""
    from capdrill.targets.catalog import built_in  # slow to import

    target, evidence = explained.target, explained.drilled.evidence
    given = evidence.repeat[:1] if evidence else ()
    if target.id in built_in_names() and given == (target.label,):
        with suppress(InputError):
            shipped = built_in(target.id)
            section = shipped.surfaces.get(target.surface)
            if section and (install := section.install):
                return f"{install.registry}: {install.main.name}"
    return ""


def _cell(target: TargetResult, row: str) -> Cell:
    if row in target.cells:
        return target.cells[row]
    if row in target.not_applicable:
        raise InputError(f"{row} does not apply to {target.label}: {target.not_applicable[row]}")
    drill = run_command(target.run_arguments or [target.label], [row])
    raise InputError(
        f"{target.label} has no {row} cell. If its surface can have that row, drill it: {drill}"
    )
