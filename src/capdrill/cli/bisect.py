"""capdrill bisect"""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import DrillsOption, JsonFlag, folders_of
from capdrill.core.errors import Exit, Inconclusive
from capdrill.core.files.writing import json_text
from capdrill.core.names import row_named
from capdrill.core.untrusted import printable
from capdrill.drill.suite import load_suite
from capdrill.reports.phrases import as_argument
from capdrill.reports.terminal import echo, wrap
from capdrill.runner.versions.bisect import Bisection, VersionTrial, bisect
from capdrill.sandbox.isolation import Level
from capdrill.targets.catalog import find_setup
from capdrill.truth.rows import describe
from capdrill.truth.vocabulary import THROUGH, label


def command(
    target: Annotated[str, typer.Argument(metavar="TARGET", help="As for `run`, with no version.")],
    row: Annotated[str, typer.Argument(metavar="ROW", help="The row that changed.")],
    good: Annotated[str, typer.Option(metavar="VERSION", help="One with the expected value.")],
    bad: Annotated[str, typer.Option(metavar="VERSION", help="One with another value.")],
    through: Annotated[
        str | None,
        typer.Option(
            metavar="GATEWAY", help="Through this one. After TARGET@VERSION, over its versions."
        ),
    ] = None,
    drills: DrillsOption = None,
    repeat: Annotated[int, typer.Option(min=1, help="Drill each version this often.")] = 1,
    as_released: Annotated[
        bool, typer.Option("--as-released", help="Each with the dependencies of its own day.")
    ] = False,
    isolation: Annotated[Level | None, typer.Option(help="As for `run`.")] = None,
    image: Annotated[str | None, typer.Option(help="As for `run`.")] = None,
    out: Annotated[
        Path, typer.Option(help="Each version's results go in a folder under this one.")
    ] = Path("capdrill-out/bisect"),
    as_json: JsonFlag = False,
) -> None:
    """Find the first published version in which a row changed."""
    setup = find_setup(target + THROUGH + through if through else target)
    row = row_named(row, load_suite(*folders_of(drills)).rows).name
    given = {"repeat": repeat, "isolation": isolation, "image": image}
    flags = [f"--{name}={value}" for name, value in given.items() if value]
    flags += [f"--drills={folder}" for folder in folders_of(drills)]
    flags += ["--as-released"] if as_released else []
    try:
        found = bisect(setup, row, good, bad, out, flags)
    except Inconclusive as error:
        print(f"capdrill: {printable(str(error))}", file=sys.stderr)
        raise typer.Exit(Exit.UNKNOWN) from None
    boundary, trials, held = found.boundary, found.trials, found.walk.setup
    if as_json:
        document = {
            "format_version": 1,
            "target": held.label,
            "over": found.walk.walked,
            "row": row,
            "last_good": asdict(trials[boundary.last_good]),
            "first_bad": asdict(trials[boundary.first_bad]),
            "undecided": boundary.undecided,
            "trials": [asdict(trial) for trial in trials.values()],
        }
        print(json_text(document), end="")
    else:
        echo([f"{held.label} {row}", *_lines(found, out)])
    raise typer.Exit(Exit.UNKNOWN if boundary.undecided else Exit.OK)


def _lines(found: Bisection, out: Path) -> Iterator[str]:
    boundary, trials, gateway = found.boundary, found.trials, found.walk.setup.through
    whose = f"{found.walk.owner.target.id} " if gateway else ""
    yield from wrap(whose + _story(trials[boundary.last_good]), "  last good  ")
    yield from wrap(whose + _story(trials[boundary.first_bad]), "  first bad  ")
    for trial in trials.values():
        if trial.value is None:
            yield from wrap(f"{trial.version}: {trial.reason}", "  skipped    ")
    if boundary.undecided:
        yield from wrap(f"The change may already be in {', '.join(boundary.undecided)}.")
    folders = (as_argument(out / each) for each in (boundary.last_good, boundary.first_bad))
    through = (
        ["--through", label(gateway.setup.target.id, None, None, gateway.setup.profile)]
        if gateway
        else []
    )
    yield f"Compare them: {shlex.join(['capdrill', 'diff', *folders, *through])}"


def _story(trial: VersionTrial) -> str:
    engine = f" ({trial.engine})" if trial.engine else ""
    return f"{trial.version}{engine}: {describe(trial.value)}"
