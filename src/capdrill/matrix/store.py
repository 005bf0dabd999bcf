"""Writes a store. truth reads it.

Each file is whole or absent, and is written after all that it names. So a kill or a full disk
loses only the run that was being written, and several writers need no lock.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

from capdrill.claims.records import HANDSHAKE
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.matrix.file import as_input_error, target_json
from capdrill.matrix.listing import Listing
from capdrill.truth.document import read_json
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Row
from capdrill.truth.store import (
    FORMAT_VERSION,
    MARKER,
    ROWS_FOLDER,
    RUNS_FOLDER,
    Store,
    file_name,
    is_store,
)
from capdrill.truth.versions import order

RELEASES, CHECKED, TRACKED_ROWS = "releases.txt", "checked.txt", "rows.txt"
LISTING, NEW_RELEASES = "registry.txt", "new.txt"
PROOFS_FOLDER = "evidence"

_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>")
_VERSIONED = {"format_version": FORMAT_VERSION}
_ATTRIBUTES = "# Two machines' lists merge by keeping the lines of both.\n*.txt merge=union\n"


def open_store(path: Path) -> Store:
    if not is_store(path):
        hint = "`capdrill track --store` makes one, and `--add` puts a matrix in it"
        raise InputError(f"{path} is not a store, since it has no {MARKER}. {hint}.")
    with as_input_error():
        return Store(path)


def require_usable(folder: Path) -> None:
    """Before any work. A store may share its folder with a README, but not with other results."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a store is a folder")
    if is_store(folder):
        open_store(folder)
        return
    for name in ("matrix.json", ROWS_FOLDER, RUNS_FOLDER, PROOFS_FOLDER):
        if (folder / name).exists():
            raise InputError(f"{folder} has no {MARKER}, but has {name}. Choose another --store.")


def create(folder: Path) -> None:
    require_usable(folder)
    if not is_store(folder):
        write_atomically(folder / MARKER, json_text({"format": "capdrill-store", **_VERSIONED}))
        write_atomically(folder / RUNS_FOLDER / ".gitattributes", _ATTRIBUTES)


def as_stored(result: TargetResult) -> TargetResult:
    """What was observed, without what a user's files claimed on that day."""
    cells = {
        row: replace(cell, claims=tuple(each for each in cell.claims if each.source == HANDSHAKE))
        for row, cell in result.cells.items()
    }
    notes = tuple(note for note in result.notes if note not in result.note_sources)
    return replace(result, cells=cells, notes=notes, note_sources={}, in_other_shards=())


def run_name(run: TargetResult, identity: str) -> str:
    """Its place under runs/ and under evidence/."""
    name = f"{file_name(run.version)}_{run.observed_on}_{identity}"
    return f"{file_name(run.id)}/{file_name(run.surface)}/{name}"


def run_file(folder: Path, name: str) -> Path:
    return folder / RUNS_FOLDER / f"{name}.json"


def write_run(folder: Path, name: str, run: TargetResult) -> None:
    for row in sorted(run.row_names):
        described = {"name": row, **run.rows[row].description(), **_VERSIONED}
        file = folder / ROWS_FOLDER / f"{file_name(row)}.{digest(described)}.json"
        if not file.exists():
            _require_same_shape(file.parent, run.rows[row])
            write_atomically(file, json_text(described))
    write_atomically(run_file(folder, name), json_text(target_json(run) | _VERSIONED))


def _require_same_shape(folder: Path, row: Row) -> None:
    """Readers could make nothing of a row with two shapes, in any version."""
    for file in folder.glob(f"{file_name(row.name)}.*.json"):
        with as_input_error():
            name, shape = read_json(
                str(file), lambda it: (it.get("name", str), it.get("shape", str))
            )
        if name == row.name and shape != row.shape:
            raise InputError(
                f"the row {name} has the shape {shape} in {file}, and now has {row.shape}. "
                "Give the new row another name."
            )


def digest(value: Json) -> str:
    return hashlib.sha256(json_text(value).encode()).hexdigest()[:10]


def read_releases(folder: Path, agent: str, surface: str) -> dict[str, str]:
    """What the registry had when `track` last looked, oldest first, with the day where known."""
    lines = _lines(_list_file(folder, agent, surface, RELEASES))
    return _in_order((words[0], "".join(words[1:2])) for words in lines)


def write_releases(folder: Path, agent: str, surface: str, days: Mapping[str, str]) -> None:
    """A release that has left the registry still came out."""
    before = read_releases(folder, agent, surface)
    if (after := _in_order([*before.items(), *days.items()])) != before:
        lines = (f"{version} {day}".rstrip() for version, day in after.items())
        write_atomically(_list_file(folder, agent, surface, RELEASES), _text(lines))


def read_checked(folder: Path, agent: str, surface: str) -> str:
    """The day on which `track` last looked at the registry, if it has."""
    file = _list_file(folder, agent, surface, CHECKED)
    try:
        return max((date.fromisoformat(words[0]).isoformat() for words in _lines(file)), default="")
    except ValueError:
        raise InputError(f"{file}: it must hold a day, such as 2026-12-25") from None


def write_checked(folder: Path, agent: str, surface: str, day: str) -> None:
    if day > read_checked(folder, agent, surface):
        write_atomically(_list_file(folder, agent, surface, CHECKED), f"{day}\n")


def read_listing(folder: Path, agent: str, surface: str) -> Listing:
    file = _list_file(folder, agent, surface, LISTING)
    try:
        return Listing.of(_lines(file))
    except ValueError as error:
        raise InputError(f"{file}: `{error}` is no package, tag or withdrawn version") from None


def write_listing(folder: Path, agent: str, surface: str, listing: Listing) -> None:
    """A listing that says nothing new is written once a day."""
    before = read_listing(folder, agent, surface)
    is_news = listing != before or listing.time[:10] != before.time[:10]
    if is_news and listing.time >= before.time:
        write_atomically(_list_file(folder, agent, surface, LISTING), _text(listing.lines()))


def read_new_releases(folder: Path, agent: str, surface: str) -> set[str]:
    """The releases that came out while the store was tracked, and that `track` answers for."""
    return {words[0] for words in _lines(_list_file(folder, agent, surface, NEW_RELEASES))}


def write_new_releases(folder: Path, agent: str, surface: str, versions: set[str]) -> None:
    if versions != read_new_releases(folder, agent, surface):
        file = _list_file(folder, agent, surface, NEW_RELEASES)
        write_atomically(file, _text(sorted(versions, key=order)))


def read_tracked_rows(folder: Path, agent: str, surface: str) -> list[str]:
    """Those that `track` was asked for, whether or not it has got to them."""
    return sorted({words[0] for words in _lines(_list_file(folder, agent, surface, TRACKED_ROWS))})


def write_tracked_rows(folder: Path, agent: str, surface: str, rows: Iterable[str]) -> None:
    before = read_tracked_rows(folder, agent, surface)
    if (after := sorted({*before, *rows})) != before:
        write_atomically(_list_file(folder, agent, surface, TRACKED_ROWS), _text(after))


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _lines(file: Path) -> list[list[str]]:
    lines = read_text(file).splitlines() if file.exists() else []
    if at := next((n for n, line in enumerate(lines, 1) if line.startswith(_CONFLICT)), None):
        raise InputError(f"{file}:{at}: a merge was left unresolved. Keep the lines of both sides.")
    return [words for line in lines if (words := line.partition("#")[0].split())]


def _in_order(days: Iterable[tuple[str, str]]) -> dict[str, str]:
    return dict(sorted(days, key=lambda pair: (order(pair[0]), pair)))


def _list_file(folder: Path, agent: str, surface: str, name: str) -> Path:
    return folder / RUNS_FOLDER / file_name(agent) / file_name(surface) / name
