"""A matrix or a store as one TypeScript module, with no dependencies.

ts/ holds ES modules that mirror capdrill.truth, and compile by themselves. The export joins them,
and fills in ts/data.d.ts: the results, and every name, table, pattern and reason, so that each of
those is written once, in Python.
"""

import json
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from capdrill import __version__
from capdrill.core.jsondata import Json
from capdrill.truth import (
    agent,
    answer,
    commands,
    document,
    folding,
    question,
    reasons,
    store,
    versions,
    vocabulary,
)
from capdrill.truth.fields import keys_of
from capdrill.truth.records import Cell, DrilledSetup, TargetResult, Through, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, Row

SOURCES = Path(__file__).with_name("ts")
DATA, ENTRY = SOURCES / "data.d.ts", SOURCES / "index.ts"

HEADER = f"""\
// Written by `capdrill export --format typescript` (capdrill {__version__}). Do not edit.
// An answer is an object, and every object is truthy: test `.yes`, `.no` or `.unknown`.
/// <reference lib="es2020" />
"""


def typescript_module(results: Results) -> str:
    inner = [file.read_text("utf-8") for file in sorted({*SOURCES.glob("*.ts")} - {DATA, ENTRY})]
    inner.append(_filled(DATA.read_text("utf-8"), results))
    # The modules come to share one scope, and only what the entry point exports stays exported.
    private = (re.sub(r"(?m)^export ", "", module) for module in inner)
    entry = re.sub(r'(?m)^(export .*) from "\./\w+\.js";', r"\1;", ENTRY.read_text("utf-8"))
    return re.sub(r"(?m)^import [^;]*;\n+", "", "\n".join([HEADER, entry, *private]))


def _filled(declarations: str, results: Results) -> str:
    settled = results.settled()
    rows = rows_in(settled)
    templates = {name: text for name, text in vars(reasons).items() if name.isupper()}
    words = {
        "Row": rows,
        "Surface": results.surfaces,
        "Model": vocabulary.MODELS,
        "Basis": answer.BASES,
        "Setting": [*agent.SETTINGS, *sorted({each[0] for each in agent.OPTIONAL_SETTINGS})],
        "UsageMethod": get_args(agent.UsageMethod),
        "Reason": templates,
    }
    made = {
        "REASONS": templates,
        "TABLE": _meanings(ROWS),
        "SETUP": DrilledSetup._fields,
        "MATRIX_FORMAT": document.FORMAT_VERSION,
        "STORE_FORMAT": store.FORMAT_VERSION,
        "TARGET_KEYS": _keys(TargetResult),
        "THROUGH_KEYS": _keys(Through),
        "CELL_KEYS": _keys(Cell),
        "EXPORTED_ROWS": _meanings({name: it for name, it in rows.items() if it != ROWS.get(name)}),
        "SPARSE": results.sparse,
        "RESULTS": list(map(_result, settled)),
    }
    modules = agent, answer, commands, folding, question, store, versions, vocabulary
    values = ChainMap(made, *map(vars, modules))

    def union(match: re.Match[str]) -> str:
        options = (f"\n  | {json.dumps(word)}" for word in words[match[1]])
        return f"type {match[1]} ={''.join(options)};"

    def constant(match: re.Match[str]) -> str:
        return f"const {match[1]}: {match[2]} = {_literal(values[match[1]])};"

    declarations = re.sub(r"type (\w+) = string;", union, declarations)
    return re.sub(r"(?m)^export declare const (\w+): (.*);", constant, declarations)


def _result(result: TargetResult) -> dict[str, Json]:
    """Only what an answer depends on."""
    cells = {
        row: _fields(cell, "value", "reason", "untried", "started")
        for row, cell in result.cells.items()
    }
    through = result.through and asdict(result.through)
    others = "engine", "observed_on", "as_of", "row_days", "not_applicable", "not_offered"
    return _fields(result, *DrilledSetup._fields, *others) | {"cells": cells, "through": through}


def _meanings(rows: Mapping[str, Row]) -> dict[str, Json]:
    return {name: _fields(row, "shape", "words", "yes", "ranks") for name, row in rows.items()}


def _keys(record: type) -> dict[str, Json]:
    keys = keys_of(record).items()
    return {name: _fields(key, "kind", "required", "words", "default") for name, key in keys}


def _fields(record: object, *names: str) -> dict[str, Json]:
    return {name: getattr(record, name) for name in names}


def _literal(value: Json) -> str:
    # In a JavaScript literal, unlike JSON, a plain "__proto__" key sets the prototype.
    return re.sub(r'(?m)^( *)"__proto__":', r'\1["__proto__"]:', json.dumps(value, indent=2))
