"""capdrill cache: what is installed, and how to make it less."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated

import typer
from rich.filesize import decimal

from capdrill.cli.options import JsonFlag
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import printable
from capdrill.install.inventory import CacheEntry, entries
from capdrill.install.pruning import cache_size, parse_size
from capdrill.install.pruning import prune as prune_to
from capdrill.sandbox.cache import cache_dir

command = typer.Typer()


@command.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the cache of installed agents, or prune it."""
    if context.invoked_subcommand:
        context.obj = as_json
        return
    with _readable():
        found = entries()
    total = sum(entry.size for entry in found)
    if as_json:
        _print_json(total, entries=[_as_json(entry) for entry in found])
        return
    print(printable(f"The cache is {cache_dir()}"))
    _print_table([(entry, "") for entry in found])
    print(f"It takes {decimal(total)}." if found else "It is empty.")


@command.command()
def prune(
    context: typer.Context,
    max_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Such as 10GB. The longest unused go first.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="All that is not in use.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove installs that were cut off, and with an option, more."""
    if everything and max_size is not None:
        raise InputError("give --max-size or --all, not both")
    with _readable():
        limit = 0 if everything else cache_size() if max_size is None else parse_size(max_size)
        pruned = prune_to(limit)
    if as_json or context.obj:
        spared = [_as_json(entry) | {"reason": why} for entry, why in pruned.spared]
        _print_json(pruned.size, removed=list(map(_as_json, pruned.removed)), spared=spared)
        return
    removed = [(entry, "removed") for entry in pruned.removed]
    _print_table(removed + [(entry, f"stays: {why}") for entry, why in pruned.spared])
    print(f"Freed {decimal(pruned.freed)}. The cache now takes {decimal(pruned.size)}.")


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read the cache: {error.filename}: {error.strerror}") from None


def _last_use(entry: CacheEntry) -> datetime:
    return datetime.fromtimestamp(entry.last_used, UTC)


def _as_json(entry: CacheEntry) -> dict[str, Json]:
    return {
        "kind": entry.kind.value,
        "name": entry.name,
        "path": str(entry.path),
        "bytes": entry.size,
        "last_used": _last_use(entry).isoformat(timespec="seconds"),
    }


def _print_json(total: int, **lists: Json) -> None:
    document = {"format_version": 1, "location": str(cache_dir()), "bytes": total, **lists}
    print(json_text(document), end="")


def _print_table(rows: Sequence[tuple[CacheEntry, str]]) -> None:
    if rows:
        print(f"{'size':>10}  {'last use (UTC)':16}  {'kind':10}  name")
    for entry, remark in rows:
        figures = f"{decimal(entry.size):>10}  {_last_use(entry):%Y-%m-%d %H:%M}"
        print(printable(f"{figures}  {entry.kind:10}  {entry.name}{remark and f' ({remark})'}"))
