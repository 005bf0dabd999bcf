"""Reading matrix.json. Everything that an answer can rest on is checked here, once."""

# pathlib is slow to import.
# ruff: noqa: PTH118, PTH112, PTH123

import json
import os
from datetime import date
from typing import Any, NamedTuple, TypeVar

from capdrill.truth.vocabulary import FORMAT_VERSION, MODELS, ROWS, SURFACES, Row, Value

MAX_BYTES = 512 * 2**20

T = TypeVar("T")


class MatrixError(ValueError):
    """The matrix cannot be read. The message names the file, the place and the cause."""


class Cell(NamedTuple):
    value: Value | None
    reason: str
    untried: list[str]


class Result(NamedTuple):
    """What was observed of one agent in one setup."""

    id: str
    surface: str
    version: str
    profile: str
    model: str
    platform: str
    engine: str | None
    root: bool | None
    fake: bool
    observed_on: str
    cells: dict[str, Cell]
    not_applicable: dict[str, str]

    @property
    def label(self) -> str:
        surface = "" if self.surface == "acp" else f"/{self.surface}"
        profile = "" if self.profile == "default" else f"+{self.profile}"
        return f"{self.id}{surface}@{self.version}{profile}"


def locate(path: str | os.PathLike[str]) -> str:
    """A matrix is named by its file or by the folder that holds it."""
    return os.path.join(path, "matrix.json") if os.path.isdir(path) else os.fspath(path)


def read_results(path: str | os.PathLike[str]) -> tuple[Result, ...]:
    path = locate(path)
    try:
        with open(path, "rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES // 2**20} MiB")
        return _results(json.loads(raw, object_pairs_hook=_without_repeats))
    except OSError as error:
        raise MatrixError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise MatrixError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise MatrixError(f"{path}: not a text file (byte {error.start})") from None
    except RecursionError:
        raise MatrixError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise MatrixError(f"{path}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A badly resolved merge can leave two values for one key. Neither can be trusted."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"{key!r} is given twice")
        record[key] = value
    return record


def _results(document: object) -> tuple[Result, ...]:
    version = _get(document, "format_version", int, "the matrix")
    if version > FORMAT_VERSION:
        raise ValueError(f"format {version} is newer than this capdrill reads; upgrade capdrill")
    if version < 1:
        raise ValueError(f"there is no format {version}")
    entries = _get(document, "targets", list, "the matrix")
    return tuple(_result(entry, f"targets[{n}]") for n, entry in enumerate(entries))


def _result(entry: Any, where: str) -> Result:
    name = _get(entry, "id", str, where)
    absent = _get(entry, "not_applicable", dict, where, {})
    return Result(
        id=name,
        surface=_word(entry, "surface", SURFACES, where),
        version=_get(entry, "version", str, where),
        profile=_get(entry, "profile", str, where),
        model=_word(entry, "model", MODELS, where),
        platform=_get(entry, "platform", str, where),
        engine=_get(entry, "engine", str, where, "") or None,
        root=None if entry.get("root") is None else _get(entry, "root", bool, where),
        fake=_word(entry, "kind", ("real", "fake"), where) == "fake" or name.startswith("fake:"),
        observed_on=_day(_get(entry, "observed_on", str, where), where),
        cells={
            row: _cell(row, cell, f"{where}.cells.{row}")
            for row, cell in _get(entry, "cells", dict, where).items()
        },
        not_applicable={row: _get(absent, row, str, f"{where}.not_applicable") for row in absent},
    )


def _day(text: str, where: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f"{where}: 'observed_on' must be like 2026-12-25, not {text!r}") from None


def _cell(name: str, entry: Any, where: str) -> Cell:
    if name not in ROWS:
        raise ValueError(f"{where}: unknown row")
    row = ROWS[name]
    reason = _get(entry, "reason", str, where, "")
    untried = _get(entry, "untried", list, where, [])
    if "value" not in entry:
        raise ValueError(f"{where}: 'value' is missing")
    value = entry["value"]
    if value is not None and not _admits(row, value):
        words = f" ({', '.join(row.words)})" if row.words else ""
        raise ValueError(f"{where}: the value does not fit a {row.shape} row{words}")
    if not all(isinstance(way, str) for way in untried):
        raise ValueError(f"{where}: 'untried' must be a list of strings")
    return Cell(sorted(set(value)) if isinstance(value, list) else value, reason, untried)


def _admits(row: Row, value: object) -> bool:
    if row.shape == "grid":
        return isinstance(value, dict) and all(
            isinstance(tried, dict) and all(got in (None, *row.words) for got in tried.values())
            for tried in value.values()
        )
    if row.shape == "ways":
        return isinstance(value, list) and all(way in row.words for way in value)
    if row.shape == "choice":
        return value in row.words
    return isinstance(value, bool if row.shape == "flag" else str)


def _get(record: object, key: str, kind: type[T], where: str, default: T | None = None) -> T:
    if not isinstance(record, dict):
        raise ValueError(f"{where}: expected an object")
    found = default if record.get(key) is None else record[key]
    if found is None:
        raise ValueError(f"{where}: {key!r} is missing")
    if type(found) is not kind:
        raise ValueError(f"{where}: {key!r} must be {kind.__name__}, not {type(found).__name__}")
    return found


def _word(record: object, key: str, words: tuple[str, ...], where: str) -> str:
    word = _get(record, key, str, where)
    if word not in words:
        raise ValueError(f"{where}: unknown {key} {word!r}. Choose from: {', '.join(words)}.")
    return word
