"""The one reader of matrix.json.

It refuses what is damaged, and takes what is merely new to it: rows, words, surfaces and keys.
A value that it has no way to understand becomes unknown.
"""

# pathlib is slow to import.
# ruff: noqa: PTH118, PTH112, PTH123

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from capdrill.truth import reasons
from capdrill.truth.fields import Fields, parse_json
from capdrill.truth.records import Cell, JudgedClaim, Resumes, TargetResult, Through, Verdict
from capdrill.truth.rows.described import KnownRows

FORMAT_VERSION = 3
# A matrix with no gateway in it keeps this format, so that older releases can read it.
DIRECT_FORMAT = 2
MAX_BYTES = 512 * 2**20

T = TypeVar("T")


class MatrixError(ValueError):
    """The matrix cannot be read. The message names the file, the place and the cause."""


class Document(NamedTuple):
    targets: tuple[TargetResult, ...]
    # (I, N) when this is shard I of N of a run, counted from 1.
    shard: tuple[int, int] | None


def locate(path: str | os.PathLike[str]) -> str:
    """A matrix is named by its file or by the folder that holds it."""
    return os.path.join(path, "matrix.json") if os.path.isdir(path) else os.fspath(path)


def read_document(path: str | os.PathLike[str]) -> Document:
    return read_json(locate(path), _document)


def read_json(path: str, reader: Callable[[Fields], T]) -> T:
    raw = bytearray()
    try:
        with open(path, "rb") as file:
            # One read of the limit would take that much memory for any file.
            while len(raw) <= MAX_BYTES and (chunk := file.read(2**20)):
                raw += chunk
    except OSError as error:
        raise MatrixError(f"{path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise MatrixError(f"{path}: larger than {MAX_BYTES // 2**20} MiB")
    try:
        return reader(Fields(parse_json(raw, path), f"{path}: "))
    except ValueError as error:
        raise MatrixError(str(error)) from None


def format_of(root: Fields, newest: int) -> int:
    version = root.get("format_version", int)
    if version > newest:
        root.fail(f"format {version} is newer than this capdrill reads; upgrade capdrill")
    if version < 1:
        root.fail(f"there is no format {version}")
    return version


def _document(root: Fields) -> Document:
    version = format_of(root, FORMAT_VERSION)
    rows, targets = KnownRows(root.named("rows", {}).items()), dict[object, TargetResult]()
    for entry in root.listed("targets"):
        target = read_target(entry, rows)
        target = _from_format_1(target) if version == 1 else target
        identity = target.setup, target.engine, target.observed_on
        if targets.setdefault(identity, target) is not target:
            entry.fail(f"{target.label} is listed twice")
    rows.complete(name for target in targets.values() for name in target.row_names)
    match root.get("shard", list, []):
        case []:
            return Document(tuple(targets.values()), None)
        case [index, count] if type(index) is type(count) is int and 1 <= index <= count:
            return Document(tuple(targets.values()), (index, count))
    root.fail("'shard' must be [I, N] with I from 1 to N")


def read_target(entry: Fields, rows: KnownRows) -> TargetResult:
    plain = entry.plain(TargetResult)
    plain["engine"] = plain["engine"] or None
    plain["resumes"] = plain["resumes"] and Resumes(plain["resumes"])
    cells = {name: _cell(name, cell, rows) for name, cell in entry.named("cells").items()}
    return TargetResult(**plain, through=_through(entry), cells=cells, rows=rows.known)


def _through(target: Fields) -> Through | None:
    if (gateway := target.value.get("through")) is None:
        return None
    return Through(**Fields(gateway, f"{target.where}through.").plain(Through))


def _cell(name: str, entry: Fields, rows: KnownRows) -> Cell:
    if "value" not in entry.value:
        entry.fail("'value' is missing")
    value, plain = entry.value["value"], entry.plain(Cell)
    if value is not None and not rows.take(name, value, entry):
        value, plain["reason"] = None, reasons.UNREADABLE
    elif isinstance(value, list):
        value = sorted(set(value))
    return Cell(value, claims=tuple(map(_claim, entry.listed("claims", []))), **plain)


def _claim(entry: Fields) -> JudgedClaim:
    value = entry.value.get("value")
    if value is None:
        entry.fail("'value' is missing")
    if not isinstance(value, bool | int | str):
        value = list(entry.texts("value"))
    said = entry.text("verdict")
    verdict = Verdict(said) if said in tuple(Verdict) else Verdict.UNKNOWN
    return JudgedClaim(value=value, verdict=verdict, **entry.plain(JudgedClaim))


def _from_format_1(target: TargetResult) -> TargetResult:
    """It had these facts only as sentences, which are frozen with the format."""
    said = {*target.not_applicable.values(), *(cell.reason for cell in target.cells.values())}
    found = {
        "its sessions came back in some drills, and not in others": Resumes.AT_TIMES,
        "its sessions do not come back in a new process": Resumes.NEVER,
    }
    pins = {note: note.partition(" pins ")[0] for note in target.notes if " pins " in note}
    return replace(
        target,
        resumes=next((fact for reason, fact in found.items() if reason in said), None),
        note_sources={note: at.rpartition(":")[0] or at for note, at in pins.items()},
    )
