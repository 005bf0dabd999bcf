import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag, MatrixArgument
from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.writing import json_text
from capdrill.core.names import Selector
from capdrill.core.untrusted import one_line
from capdrill.core.versions import is_tag, same_version
from capdrill.matrix.choosing import newest_of, version_for
from capdrill.matrix.file import matrix_json
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.sources import as_newest, load_source, results_in
from capdrill.matrix.spans import Timeline
from capdrill.reports.findings import disagreements_of
from capdrill.reports.phrases import as_argument
from capdrill.reports.show import matrix_lines, target_lines
from capdrill.reports.terminal import echo
from capdrill.truth.reasons import a_few
from capdrill.truth.records import TargetResult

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
    """Print a matrix as a table. Of a store: each target's newest version, or the one named."""
    source = load_source(path)
    whole = as_newest(source)
    if target and not isinstance(source, Matrix):
        whole, target = _in_version(source, target)
    whole = matrix = on_platform(whole, platform)
    if target:
        matrix = Matrix.of([matrix.find(target)])
    if as_json:
        print(json_text(matrix_json(matrix)), end="")
    elif target:
        echo(target_lines(matrix.targets[0], disagreements_of(matrix.targets[0], whole.targets)))
    else:
        only = ["--platform", platform] if platform else []
        again = ["capdrill", "show", as_argument(path), *only]
        echo(matrix_lines(matrix, again, every_row=every_row))
    for remark in () if isinstance(source, Matrix) else _not_shown(source, matrix.targets, target):
        print(one_line(remark, limit=10_000), file=sys.stderr)


def _in_version(timelines: Sequence[Timeline], text: str) -> tuple[Matrix, str]:
    """The store with that agent in the version that is named, and the name to find it by."""
    newest, selector = as_newest(timelines), Selector.parse(text)
    agent, wanted = replace(selector, version=None), selector.version
    own = [result for result in results_in(timelines) if agent.matches(result)]
    if wanted is None or not own:
        return newest, str(agent)
    if is_tag(wanted):
        wanted = version_for(wanted, [each for each in timelines if agent.matches(each.runs[0])])
    # The last of a setup has the newest engine.
    found = {each.setup: each for each in own if same_version(each.version, wanted)}
    if not found:
        drilled = a_few((result.version for result in own), ", ")
        raise InputError(f"the store did not drill {selector}. It drilled {drilled}.")
    others = (each for each in newest.targets if not agent.matches(each))
    return Matrix.of([*others, *found.values()]), str(agent)


def _not_shown(
    timelines: Sequence[Timeline], shown: Sequence[TargetResult], named: str | None
) -> Iterator[str]:
    by_lineage = {timeline.runs[0].lineage: timeline for timeline in timelines}
    for target in shown:
        timeline = by_lineage[target.lineage]
        results = [result for result in timeline.results if result.version == target.version]
        newest = newest_of(timeline.versions)
        if all(result.version != newest for result in timeline.results):
            yield f"{target.label}: the newest release, {newest}, was not drilled."
        if engines := [str(each.engine) for each in results if each.engine != target.engine]:
            yield f"{target.label} was also drilled with {', '.join(engines)}, which is not shown."
        if named and (rows := [row for row in timeline.rows if not target.drilled(row)]):
            yield f"Drilled only in other versions, or with another engine: {', '.join(rows)}."


def on_platform(matrix: Matrix, platform: str | None) -> Matrix:
    if platform is None:
        return matrix
    platforms = {target.platform for target in matrix.targets}
    if platform not in platforms:
        raise InputError(
            f"the matrix has no platform {platform!r}. {suggestion(platform, platforms)}"
        )
    return Matrix.of((each for each in matrix.targets if each.platform == platform), matrix.shard)
