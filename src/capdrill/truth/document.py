"""The one reader of matrix.json.

It refuses what is damaged, and takes what is merely new to it: rows, words, surfaces and keys.
A value that it has no way to understand becomes unknown.
"""

# pathlib is slow to import.
# ruff: noqa: PTH118, PTH112, PTH123

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import NamedTuple, TypeVar

from capdrill.truth import reasons
from capdrill.truth.fields import Fields, parse_json
from capdrill.truth.records import Cell, JudgedClaim, Resumes, TargetResult, Verdict
from capdrill.truth.rows.described import KnownRows
from capdrill.truth.vocabulary import MODELS

FORMAT_VERSION = 2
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
    given = {key for key, value in entry.value.items() if value is not None}
    return TargetResult(
        id=entry.get("id", str),
        surface=entry.get("surface", str),
        version=entry.get("version", str),
        profile=entry.get("profile", str),
        engine=entry.get("engine", str, "") or None,
        kind=entry.word("kind", ("real", "fake")),
        model=entry.word("model", MODELS),
        isolation=entry.get("isolation", str, "unrecorded"),
        image=entry.get("image", str, ""),
        platform=entry.get("platform", str),
        root=entry.get("root", bool) if "root" in given else None,
        observed_on=_day(entry, "observed_on"),
        observed_at=entry.get("observed_at", str, ""),
        as_of=_day(entry, "as_of") if "as_of" in given else "",
        licence=entry.get("licence", str, ""),
        terms=entry.get("terms", str, ""),
        recipe=entry.get("recipe", str, ""),
        cells={name: _cell(name, cell, rows) for name, cell in entry.named("cells").items()},
        not_applicable=entry.text_by_key("not_applicable"),
        absent_by=entry.text_by_key("absent_by"),
        resumes=Resumes(entry.word("resumes", tuple(Resumes))) if "resumes" in given else None,
        in_other_shards=entry.texts("in_other_shards"),
        notes=entry.texts("notes"),
        note_sources=entry.text_by_key("note_sources"),
        aliases=entry.texts("aliases"),
        run_arguments=entry.texts("run_arguments"),
        rows=rows.known,
    )


def _day(entry: Fields, key: str) -> str:
    text = entry.get(key, str)
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        entry.fail(f"{key!r} must be a date like 2026-12-25, not {text!r}")


def _cell(name: str, entry: Fields, rows: KnownRows) -> Cell:
    if "value" not in entry.value:
        entry.fail("'value' is missing")
    value, reason = entry.value["value"], entry.get("reason", str, "")
    if value is not None and not rows.take(name, value, entry):
        value, reason = None, reasons.UNREADABLE
    return Cell(
        value=sorted(set(value)) if isinstance(value, list) else value,
        reason=reason,
        claims=tuple(map(_claim, entry.listed("claims", []))),
        evidence=entry.get("evidence", str, ""),
        drill=entry.get("drill", str, ""),
        untried=entry.texts("untried"),
        disputed=entry.get("disputed", bool, False),
        started={
            mode: {command: starts.get(command, bool) for command in starts.value}
            for mode, starts in entry.named("started", {}).items()
        },
    )


def _claim(entry: Fields) -> JudgedClaim:
    value = entry.value.get("value")
    if value is None:
        entry.fail("'value' is missing")
    if not isinstance(value, bool | int | str):
        value = list(entry.texts("value"))
    said = entry.get("verdict", str)
    verdict = Verdict(said) if said in tuple(Verdict) else Verdict.UNKNOWN
    scope = entry.get("mode", str, ""), entry.get("never", bool, False)
    return JudgedClaim(entry.get("source", str), value, verdict, entry.get("note", str, ""), *scope)


def _from_format_1(target: TargetResult) -> TargetResult:
    """It had these facts only as sentences, which are frozen with the format."""
    reasons = {*target.not_applicable.values(), *(cell.reason for cell in target.cells.values())}
    found = {
        "its sessions came back in some drills, and not in others": Resumes.AT_TIMES,
        "its sessions do not come back in a new process": Resumes.NEVER,
    }
    pins = {note: note.partition(" pins ")[0] for note in target.notes if " pins " in note}
    return replace(
        target,
        resumes=next((fact for reason, fact in found.items() if reason in reasons), None),
        note_sources={note: at.rpartition(":")[0] or at for note, at in pins.items()},
    )
