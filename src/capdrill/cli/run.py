"""capdrill run"""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from capdrill.claims.names import Naming
from capdrill.cli.options import (
    ClaimsOption,
    DrillsOption,
    JsonFlag,
    folders_of,
    only_one,
    shard_of,
)
from capdrill.cli.run_view import RunView, gate_command
from capdrill.cli.sandbox_options import ImageOption, IsolationOption
from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.install.days import typed_day
from capdrill.install.spec import AS_RELEASED
from capdrill.matrix.gate.claims import claim_outcomes
from capdrill.matrix.gate.policy import read_policy
from capdrill.reports.gate import coverage
from capdrill.runner.hosts import default_workers, remote_workers
from capdrill.runner.job import DEFAULT_PATIENCE, DEFAULT_SWAP, RunOptions
from capdrill.runner.plan import RunRequest
from capdrill.runner.run import run


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help=r"NAME\[/SURFACE]\[@VERSION][+PROFILE], fake:NAME or a target file. "
            "Without one: what the claims name, else claude-code and codex.",
        ),
    ] = None,
    through: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GATEWAY",
            help=r"Drill each agent through it too: NAME\[@VERSION], or a gateway file.",
        ),
    ] = None,
    claims: ClaimsOption = None,
    claimed: Annotated[
        bool, typer.Option("--claimed", help="Only the rows that the claims speak of.")
    ] = False,
    row: Annotated[list[str] | None, typer.Option(help="Only this row. May be repeated.")] = None,
    drills: DrillsOption = None,
    commands: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Add to auto_run: one a line, or a YAML list."),
    ] = None,
    repeat: Annotated[
        int, typer.Option(min=1, help="Run each drill this often. Disagreement is unknown.")
    ] = 1,
    workers: Annotated[
        int | None,
        typer.Option("-n", "--workers", min=0, help="Default: from cores and memory."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("capdrill-out"),
    swap_with: Annotated[
        str, typer.Option(metavar="TARGET", help="Agent B of the swap-back drill.")
    ] = DEFAULT_SWAP,
    upgrade_from: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Also resume this version's sessions.")
    ] = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Drill the copy on PATH, or in the image.")
    ] = False,
    as_released: Annotated[
        bool,
        typer.Option("--as-released", help="Install the dependencies of the version's own day."),
    ] = False,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Install the dependencies of this day.")
    ] = None,
    live: Annotated[
        bool,
        typer.Option("--live", help="Spend a few turns of your own login and model, unisolated."),
    ] = False,
    isolation: IsolationOption = None,
    image: ImageOption = None,
    patience: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", min=0.1, max=3600, help="How long an idle agent may stay silent."
        ),
    ] = DEFAULT_PATIENCE,
    no_sharing: Annotated[
        bool, typer.Option("--no-sharing", help="Give each drill a compile cache of its own.")
    ] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one share of the drills, for `merge`.")
    ] = None,
    reuse: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take over unchanged drills from this run.")
    ] = None,
    tx: Annotated[
        list[str] | None,
        typer.Option(metavar="[N*]ssh=HOST", help="Workers on another machine. May be repeated."),
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Read the claims with the names in this gate's policy."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Drill agents, and write matrix.json, run.json and the evidence."""
    if math.isnan(patience):
        raise InputError("--patience takes a number of seconds")
    options = RunOptions(
        isolation=isolation and isolation.value,
        installed=installed,
        swap_with=swap_with,
        upgrade_from=upgrade_from,
        patience=patience,
        image=image,
        live=live,
        drills=folders_of(drills),
        as_of=_day(as_released, as_of),
        sharing=not no_sharing,
    )
    rules = read_policy(only_one("--policy", policy), Naming(rows=options.suite.rows))
    request = RunRequest(
        targets=targets or (),
        claims=claims or (),
        rows=row or (),
        claimed=claimed,
        repeat=repeat,
        shard=shard_of(shard),
        options=options,
        reuse=reuse,
        remote=remote_workers(tx or ()),
        naming=rules.naming,
        commands=commands or (),
        through=through or (),
    )
    view = RunView(as_json)
    result = run(request, out, default_workers() if workers is None else workers, view)
    view.matrix(result.matrix, out)
    for target in result.matrix.targets:
        for name, why in target.not_applicable.items() if row or drills else ():
            print(printable(f"{name} does not apply to {target.label}: {why}"), file=sys.stderr)
    if books := claim_outcomes(result.sheets, result.matrix.through(None).targets, rules):
        gate = gate_command(result, claims or (), policy or ())
        print(printable(f"This run {coverage(books)}. To list them:\n  {gate}"), file=sys.stderr)
    print(printable(f"Wrote {result.folder / 'matrix.json'}"), file=sys.stderr)
    view.ending(result)
    raise typer.Exit(result.exit)


def _day(as_released: bool, as_of: str | None) -> str | None:
    if as_of is None:
        return AS_RELEASED if as_released else None
    if as_released:
        raise InputError("--as-released and --as-of each name a day. Give one of them.")
    return typed_day(as_of, "--as-of")
