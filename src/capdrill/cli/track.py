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
from capdrill.matrix.store import add, read_addition, require_usable
from capdrill.reports.history import track_json, track_summary
from capdrill.reports.phrases import counted
from capdrill.reports.terminal import echo
from capdrill.runner.hosts import default_workers, remote_workers
from capdrill.runner.job import RunOptions
from capdrill.runner.versions.track import track
from capdrill.runner.versions.track_plan import TrackRequest
from capdrill.sandbox.isolation import Level


def command(
    store: Annotated[Path, typer.Option(metavar="DIR", help="The store. It is made if need be.")],
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET]...", help="As for `run`, with no version."),
    ] = None,
    through: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GATEWAY", help="Through this one. After TARGET@VERSION, over its releases."
        ),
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
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the results of another target file.")
    ] = False,
    cache_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Remove any install to keep the cache under this size."),
    ] = None,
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
    """Bring a store up to date: each new release, and at least every seventh older one."""
    if not (targets or additions):
        raise InputError("name a target to track, or a matrix to --add")
    if through and not targets:
        raise InputError("name a target to track through the gateway: --add takes all of a matrix")
    if row and all_rows:
        raise InputError("--row and --all-rows exclude each other")
    options = RunOptions(
        isolation=isolation and isolation.value, image=image, drills=folders_of(drills)
    )
    request = TrackRequest(
        targets=targets or (),
        store=store,
        through=through or (),
        since=since,
        until=until,
        rows=row or (),
        all_rows=all_rows,
        every=every,
        retry=retry,
        as_released=as_released,
        replace=replace,
        cache_bytes=None if cache_size is None else parse_size(cache_size),
        shard=shard_of(shard),
        options=options,
        remote=remote_workers(tx or ()),
    )
    _add(store, additions or (), replace)
    result = track(request, default_workers() if workers is None else workers)
    if as_json:
        print(json_text(track_json(result)), end="")
    elif targets:
        echo(track_summary(result).lines())
    raise typer.Exit(result.exit)


def _add(store: Path, paths: Sequence[Path], replace: bool) -> None:
    require_usable(store)
    for path, addition in [(path, read_addition(path)) for path in paths]:
        new = add(store, addition, replacing=replace)
        known = f", and had {len(addition.runs) - new} already" if new < len(addition.runs) else ""
        lines = [f"The store took {counted(new, 'run')} from {path}{known}."]
        for line in (*lines, *(f"Left out {why}" for why in addition.left_out)):
            print(printable(line), file=sys.stderr)
