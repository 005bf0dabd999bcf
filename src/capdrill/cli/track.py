"""capdrill track"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import DrillsOption, JsonFlag, folders_of, shard_of
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.untrusted import printable
from capdrill.install.pruning import parse_size
from capdrill.matrix.store import require_usable
from capdrill.matrix.store_additions import add, read_addition
from capdrill.reports.terminal import echo
from capdrill.reports.track_view import track_json, track_summary
from capdrill.reports.wording import counted
from capdrill.runner.hosts import remote_workers
from capdrill.runner.job import Options
from capdrill.runner.track.plan import Request
from capdrill.runner.track.result import track
from capdrill.runner.workers import default_workers
from capdrill.sandbox.isolation import Level


def command(
    store: Annotated[Path, typer.Option(metavar="DIR", help="The store. It is made if need be.")],
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET]...", help="As for `run`, with no version."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="Default: where the store begins, else the first."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="VERSION", help="Default: newest.")] = None,
    row: Annotated[
        list[str] | None,
        typer.Option(help="May be repeated. Default: the rows that the store tracks, else all."),
    ] = None,
    all_rows: Annotated[bool, typer.Option("--all-rows", help="Track every row.")] = False,
    every: Annotated[bool, typer.Option("--every", help="Drill each release.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Try unknown cells once more.")] = False,
    as_released: Annotated[
        bool, typer.Option(help="Install the dependencies of each release's own day.")
    ] = True,
    additions: Annotated[
        list[Path] | None,
        typer.Option("--add", metavar="MATRIX", help="Put this matrix or store in the store."),
    ] = None,
    cache_size: Annotated[
        str, typer.Option(metavar="SIZE", help="Keep the cache of installs under this size.")
    ] = "10GB",
    drills: DrillsOption = None,
    workers: Annotated[
        int | None, typer.Option("-n", "--workers", min=0, help="As for `run`.")
    ] = None,
    isolation: Annotated[Level | None, typer.Option(help="As for `run`.")] = None,
    image: Annotated[str | None, typer.Option(help="As for `run`.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Track one share of the drills.")
    ] = None,
    tx: Annotated[
        list[str] | None, typer.Option(metavar="[N*]ssh=HOST", help="As for `run`.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Bring a store of releases up to date, drilling only where a change may be."""
    if not (targets or additions):
        raise InputError("name a target to track, or a matrix to --add")
    if row and all_rows:
        raise InputError("--row and --all-rows exclude each other")
    options = Options(isolation and isolation.value, image=image, drills=folders_of(drills))
    asked = targets or (), store, since, until, row or (), all_rows, every, retry, as_released
    request = Request(*asked, shard_of(shard), options, remote_workers(tx or ()))
    cache_bytes = parse_size(cache_size)
    _add(store, additions or ())
    result = track(request, default_workers() if workers is None else workers, cache_bytes)
    if as_json:
        print(json_text(track_json(result)), end="")
    elif targets:
        echo(track_summary(result).text())
    raise typer.Exit(result.exit)


def _add(store: Path, paths: Sequence[Path]) -> None:
    require_usable(store)
    for path, addition in [(path, read_addition(path)) for path in paths]:
        new = add(store, addition)
        known = f", and had {len(addition.runs) - new} already" if new < len(addition.runs) else ""
        lines = [f"The store took {counted(new, 'run')} from {path}{known}."]
        for line in (*lines, *(f"Left out {why}" for why in addition.left_out)):
            print(printable(line), file=sys.stderr)
