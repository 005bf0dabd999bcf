"""Writes matrix.json: sorted, and free of anything that varies between runs. truth reads it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.matrix.matrix import Matrix
from capdrill.truth.document import FORMAT_VERSION, Document, MatrixError, locate, read_document
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.store import MARKER, Store, is_store, store_folder


def matrix_path(path: Path) -> Path:
    """Evidence is relative to the folder of this file."""
    store = store_folder(path)
    return Path(store, MARKER) if store else Path(locate(path))


def save_matrix(matrix: Matrix, path: Path) -> None:
    write_atomically(path, json_text(matrix_json(matrix)))


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except MatrixError as error:
        raise InputError(str(error)) from None


def load_document(path: Path) -> Document:
    """Of a store: one entry for each version and engine."""
    with as_input_error():
        if is_store(path):
            return Document(tuple(Store(path).all_results()), None)
        return read_document(path)


def load_with_every_engine(path: Path) -> Matrix:
    """Of a store, one setup can then have several entries."""
    return Matrix.of(load_document(path).targets) if is_store(path) else load_matrix(path)


def load_matrix(path: Path) -> Matrix:
    """Of a store: one entry for each version, with its newest engine."""
    targets, shard = load_document(path)
    if is_store(path):
        return Matrix.of({target.setup: target for target in targets}.values())
    entries = Counter(target.setup for target in targets)
    if twice := next((target for target in targets if entries[target.setup] > 1), None):
        raise InputError(f"{matrix_path(path)}: {twice.label} is listed twice")
    return Matrix.of(targets, shard)


def matrix_json(matrix: Matrix) -> dict[str, Json]:
    targets = [target_json(target) for target in Matrix.of(matrix.targets).targets]
    used = {name for target in matrix.targets for name in target.row_names}
    rows = {name: row.description() for name, row in matrix.rows.items() if name in used}
    shard = {"shard": list(matrix.shard)} if matrix.shard else {}
    return {"format_version": FORMAT_VERSION, "rows": rows, "targets": targets, **shard}


def target_json(target: TargetResult) -> dict[str, Json]:
    cells = {row: cell_json(cell) for row, cell in target.cells.items()}
    fields = vars(target) | {"cells": cells, "rows": None, "row_days": None}
    return _without_blanks(fields, keep=("engine", "platform", "version", "cells"))


def cell_json(cell: Cell) -> dict[str, Json]:
    said = (asdict(claim) | {"never": claim.never or None} for claim in cell.claims)
    claims = [_without_blanks(claim, keep=("value",)) for claim in said]
    fields = vars(cell) | {"disputed": cell.disputed or None}
    return _without_blanks(fields, keep=("value",)) | {"claims": claims}


def _without_blanks(fields: dict[str, Json], keep: tuple[str, ...] = ()) -> dict[str, Json]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in fields.items()
        if key in keep or value not in (None, "", (), {})
    }
