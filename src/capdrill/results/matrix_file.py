"""matrix.json: sorted, free of anything that varies between runs, and checked when read."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import NoReturn, TypeVar

from capdrill.core.claims import JudgedClaim, Verdict
from capdrill.core.errors import InputError, suggestion
from capdrill.core.history import Json
from capdrill.core.rows import ROWS, SURFACES
from capdrill.inputs.text import parse_json, read_text
from capdrill.results.files import json_text, write_atomically
from capdrill.results.matrix import Cell, Matrix, TargetResult

FORMAT_VERSION = 1
SCHEMA = Path(__file__).with_name("matrix.schema.json")
MAX_BYTES = 512 * 2**20

T = TypeVar("T")


def matrix_path(path: Path) -> Path:
    """A matrix is named by its file or by the folder that holds it."""
    return path / "matrix.json" if path.is_dir() else path


def save_matrix(matrix: Matrix, path: Path) -> None:
    write_atomically(path, json_text(matrix_json(matrix)))


def load_matrix(path: Path) -> Matrix:
    path = matrix_path(path)
    document = parse_json(read_text(path, MAX_BYTES), path)
    return _matrix(_Object(document, f"{path}: "))


def matrix_json(matrix: Matrix) -> dict[str, Json]:
    targets = [target_json(target) for target in Matrix.of(matrix.targets).targets]
    shard = {"shard": list(matrix.shard)} if matrix.shard else {}
    return {"format_version": FORMAT_VERSION, "targets": targets, **shard}


def target_json(target: TargetResult) -> dict[str, Json]:
    cells = {row: cell_json(cell) for row, cell in target.cells.items()}
    return _without_blanks(vars(target), keep=("engine", "platform", "version")) | {"cells": cells}


def cell_json(cell: Cell) -> dict[str, Json]:
    claims = [_without_blanks(asdict(claim), keep=("value",)) for claim in cell.claims]
    fields = vars(cell) | {"disputed": cell.disputed or None}
    return _without_blanks(fields, keep=("value",)) | {"claims": claims}


def _without_blanks(fields: dict[str, Json], keep: tuple[str, ...]) -> dict[str, Json]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in fields.items()
        if key in keep or value not in (None, "", (), {})
    }


class _Object:
    """A JSON object that knows where it is, so that an error can say so."""

    def __init__(self, value: Json, where: str) -> None:
        self.where = where
        if not isinstance(value, dict):
            self.fail("expected an object")
        self.value: dict[str, Json] = value

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.where.rstrip('.: ')}: {cause}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        found = self.value.get(key)
        if found is None:
            return self.fail(f"{key!r} is missing") if default is None else default
        if type(found) is not kind:
            self.fail(f"{key!r} must be {kind.__name__}, not {type(found).__name__}")
        return found

    def word(self, key: str, known: tuple[str, ...]) -> str:
        word = self.get(key, str)
        if word not in known:
            self.fail(f"unknown {key} {word!r}. {suggestion(word, known)}")
        return word

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.get(key, list, [])
        if not all(isinstance(item, str) for item in items):
            self.fail(f"{key!r} must be a list of strings")
        return tuple(items)

    def children(self, key: str, default: list[Json] | None = None) -> list["_Object"]:
        items = self.get(key, list, default)
        return [_Object(item, f"{self.where}{key}[{n}].") for n, item in enumerate(items)]


def _matrix(root: _Object) -> Matrix:
    version = root.get("format_version", int)
    if version > FORMAT_VERSION:
        root.fail(f"format {version} is newer than this capdrill reads; upgrade capdrill")
    if version < 1:
        root.fail(f"there is no format {version}")
    if "targets" not in root.value:
        root.fail("'targets' is missing, so this is not a matrix.json")
    targets: dict[tuple[str, ...], TargetResult] = {}
    for entry in root.children("targets"):
        target = _target(entry)
        if targets.setdefault(target.setup, target) is not target:
            entry.fail(f"{target.label} is listed twice")
    match root.get("shard", list, []):
        case []:
            return Matrix.of(targets.values())
        case [index, count] if type(index) is type(count) is int and 1 <= index <= count:
            return Matrix.of(targets.values(), (index, count))
    root.fail("'shard' must be [I, N] with I from 1 to N")


def _target(entry: _Object) -> TargetResult:
    observed_on = entry.get("observed_on", str)
    if not _is_day(observed_on):
        entry.fail(f"'observed_on' must be a date like 2026-12-25, not {observed_on!r}")
    absent = _Object(entry.get("not_applicable", dict, {}), f"{entry.where}not_applicable")
    return TargetResult(
        id=entry.get("id", str),
        surface=entry.word("surface", SURFACES),
        version=entry.get("version", str),
        profile=entry.get("profile", str),
        engine=entry.get("engine", str, "") or None,
        kind=entry.word("kind", ("real", "fake")),
        model=entry.word("model", ("scripted", "live")),
        isolation=entry.get("isolation", str),
        image=entry.get("image", str, ""),
        platform=entry.get("platform", str),
        root=None if entry.value.get("root") is None else entry.get("root", bool),
        observed_on=observed_on,
        licence=entry.get("licence", str, ""),
        terms=entry.get("terms", str, ""),
        recipe=entry.get("recipe", str, ""),
        cells={
            row: _cell(row, _Object(cell, f"{entry.where}cells.{row}."))
            for row, cell in entry.get("cells", dict).items()
        },
        not_applicable={row: absent.get(row, str) for row in absent.value},
        in_other_shards=tuple(row for row in entry.texts("in_other_shards") if row in ROWS),
        notes=entry.texts("notes"),
        aliases=entry.texts("aliases"),
    )


def _is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _cell(row: str, entry: _Object) -> Cell:
    if row not in ROWS:
        entry.fail(f"unknown row. {suggestion(row, ROWS)}")
    if "value" not in entry.value:
        entry.fail("'value' is missing")
    value = entry.value["value"]
    if value is not None and not ROWS[row].admits(value):
        entry.fail(f"the value must be null or {ROWS[row].expects()}")
    return Cell(
        value=sorted(set(value)) if isinstance(value, list) else value,
        reason=entry.get("reason", str, ""),
        claims=tuple(_claim(claim) for claim in entry.children("claims", [])),
        evidence=entry.get("evidence", str, ""),
        drill=entry.get("drill", str, ""),
        untried=entry.texts("untried"),
        disputed=entry.get("disputed", bool, False),
    )


def _claim(entry: _Object) -> JudgedClaim:
    value = entry.value.get("value")
    if value is None:
        entry.fail("'value' is missing")
    if not isinstance(value, bool | int | str):
        value = list(entry.texts("value"))
    verdict = Verdict(entry.word("verdict", tuple(Verdict)))
    return JudgedClaim(entry.get("source", str), value, verdict, entry.get("note", str, ""))
