"""matrix.json, as the commands open and write it.

It is written sorted, and free of anything that varies between runs. `truth` has the one reader.
"""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.truth.document import DIRECT_FORMAT, FORMAT_VERSION, MatrixError
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.results import Results
from capdrill.truth.vocabulary import DEFAULT_PROFILE


def open_results(path: Path) -> Results:
    """`Results.open`, for a command that must be able to tell each target by its name."""
    try:
        results = Results.open(path)
    except MatrixError as error:
        raise InputError(str(error)) from None
    entries = () if results.sparse else results.runs()
    counts = Counter(entry.setup for entry in entries)
    if twice := next((entry for entry in entries if counts[entry.setup] > 1), None):
        raise InputError(f"{results.path}: {twice.label} is listed twice")
    return results


def save_matrix(matrix: Results, path: Path) -> None:
    write_atomically(path, json_text(matrix_json(matrix)))


def matrix_json(matrix: Results) -> dict[str, Json]:
    targets = [target_json(target) for target in matrix.targets]
    used = {name for target in matrix.targets for name in target.row_names}
    rows = {name: row.description() for name, row in matrix.rows.items() if name in used}
    shard = {"shard": list(matrix.shard)} if matrix.shard else {}
    version = FORMAT_VERSION if matrix.gateways else DIRECT_FORMAT
    return {"format_version": version, "rows": rows, "targets": targets, **shard}


def target_json(target: TargetResult) -> dict[str, Json]:
    cells = {row: cell_json(cell) for row, cell in target.cells.items()}
    through = asdict(target.through) if target.through else {}
    if through.get("profile") == DEFAULT_PROFILE:
        del through["profile"]
    fields = vars(target) | {"cells": cells, "through": through, "rows": None, "row_days": None}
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
