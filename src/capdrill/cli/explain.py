from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.layout import Layout
from capdrill.cli.options import JsonFlag, MatrixArgument, ThroughOption, gateway_named
from capdrill.cli.show import PlatformOption
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.names import row_named
from capdrill.matrix.file import open_results
from capdrill.matrix.selection import on_platform, result_with_row
from capdrill.matrix.through import ThroughPair, direct_half
from capdrill.reports.bug_report import bug_report
from capdrill.reports.explain import (
    ExplainedCell,
    explanation_json,
    explanation_lines,
    read_drilled,
)
from capdrill.reports.findings import disagreements_of
from capdrill.reports.phrases import run_command
from capdrill.reports.side_by_side import SideBySide
from capdrill.reports.terminal import echo
from capdrill.targets.shipped import built_in_names
from capdrill.truth.records import Cell, TargetResult, rows_in


def command(
    path: MatrixArgument,
    name: Annotated[str, typer.Argument(metavar="TARGET", help="For example: codex/cli.")],
    row: Annotated[str, typer.Argument(metavar="ROW", help="For example: resume.")],
    through: ThroughOption = None,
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
    own = matrix.through(gateway_named(through))
    target = result_with_row(on_platform(own, platform), name, row, engine)
    cell = _cell(target, row)
    drilled = read_drilled(Path(matrix.folder), cell.evidence)
    disputed = (each for each in disagreements_of(target, matrix.targets) if each.row == row)
    explained = ExplainedCell(target, row, cell, drilled, next(disputed, None))
    beside = None
    if through and (direct := direct_half(target, matrix.targets)):
        beside = SideBySide(ThroughPair(direct, target), row, Path(matrix.folder))
    if as_json:
        comparison = {"comparison": beside.to_json()} if beside else {}
        print(json_text(explanation_json(explained) | comparison), end="")
    elif format is Layout.MARKDOWN:
        print(bug_report(explained, _package(explained)), end="")
    else:
        echo(explanation_lines(explained, beside.lines() if beside else ()))


def _package(explained: ExplainedCell) -> str:
    """Known only for a target that capdrill ships. A user's own file may install anything."""
    from capdrill.targets.catalog import built_in  # slow to import

    target, evidence = explained.target, explained.drilled.evidence
    given = evidence.repeat[:1] if evidence else ()
    if target.id in built_in_names() and given == target.label_words[:1]:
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
    if row in target.not_offered:
        raise InputError(f"{row} is not offered for {target.label}: {target.not_offered[row]}")
    drill = run_command(target.run_arguments or target.label_words, [row])
    raise InputError(
        f"{target.label} has no {row} cell. If its surface can have that row, drill it: {drill}"
    )
