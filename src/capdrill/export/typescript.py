"""A matrix as one TypeScript module: its data, and the look-up of capdrill.truth.

The logic is in ts/, a file for each module of capdrill.truth. Names, tables and patterns are
written from the Python side, so that they exist once.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from capdrill import __version__
from capdrill.core.jsondata import Json
from capdrill.truth import agent, commands, document, folding, question, reasons, store, vocabulary
from capdrill.truth.records import TargetResult, rows_in, surfaces_in
from capdrill.truth.rows import ROWS, Row

SOURCES = Path(__file__).with_name("ts")
FILES = (
    *("collections", "answer", "lookup", "versions", "inference", "grounds", "consult", "shell"),
    *("commands", "agent", "fields", "document", "agreement", "settle", "store", "matrix"),
)

HEADER = f"""\
// Written by `capdrill export --format typescript` (capdrill {__version__}). Do not edit.
// An answer is an object, and every object is truthy: test `.yes`, `.no` or `.unknown`.
/// <reference lib="es2020" />
"""


def typescript_module(results: Sequence[TargetResult], *, sparse: bool = False) -> str:
    """`sparse` is for the results of a store."""
    logic = ((SOURCES / f"{name}.ts").read_text(encoding="utf-8") for name in FILES)
    rows = {name: row for name, row in rows_in(results).items() if row != ROWS.get(name)}
    data = [
        _constant("EXPORTED_ROWS: Rows", _meanings(rows)),
        _constant("SPARSE", sparse),
        _constant("RESULTS: Result[]", [_result(result) for result in results]),
    ]
    return "\n".join([HEADER, _vocabulary(results), *logic, *data])


def _vocabulary(results: Sequence[TargetResult]) -> str:
    return "".join(
        [
            _union("Row", list(rows_in(results))),
            _union("Surface", surfaces_in(results)),
            _union("Model", vocabulary.MODELS),
            _constant("TABLE: Rows", _meanings(ROWS)),
            _constant("SURFACES", vocabulary.SURFACES),
            _constant("FAKE_PREFIX", vocabulary.FAKE_PREFIX),
            _constant("MATRIX_FORMAT", document.FORMAT_VERSION),
            _constant("STORE_FORMAT", store.FORMAT_VERSION),
            _constant("READ_WHOLE", store.READ_WHOLE),
            _constant("OBSERVED_AND_ABSENT", reasons.OBSERVED_AND_ABSENT),
            *(
                _constant(name, getattr(folding, name, None) or getattr(reasons, name))
                for name in ("RESTORES", "REST_ON_A_RESUME", "RESUMES_AT_TIMES")
            ),
            _constant("ACP_SURFACES: unknown[]", vocabulary.ACP_SURFACES),
            _constant("COMMAND_LINES: unknown[]", vocabulary.COMMAND_LINES),
            _constant(
                "SAID: Record<string, string>", {k: v[1][12:] for k, v in commands.FATES.items()}
            ),
            *(_constant(name, getattr(commands, name)) for name in ("STARTED", "UNRECORDED")),
            _constant("RUNS: unknown[]", commands.RUNS),
            _constant("MODELS", vocabulary.MODELS),
            _constant("GATEWAY_NAMES: Record<string, string>", vocabulary.GATEWAY_NAMES),
            _constant("MAX_AGE_DAYS", vocabulary.MAX_AGE_DAYS),
            _constant("RESUME_HAZARDS: [Row, string, string][]", agent.RESUME_HAZARDS),
            _constant("USAGE_METHODS: Record<string, UsageMethod>", agent.USAGE_METHODS),
            _constant("DEFAULTS: Record<string, string>", question.DEFAULTS),
            _constant("PARTS: Part[]", question.PARTS),
            _constant("SETTINGS: Setting[]", agent.SETTINGS),
            *(
                _constant(name, getattr(commands, name))
                for name in ("TOKEN", "PLAIN", "GUARDED", "DATA_PROGRAMS", "MAX_LENGTH")
            ),
        ]
    )


def _result(result: TargetResult) -> dict[str, Json]:
    names = "value reason untried started"
    cells = {row: _fields(cell, names) for row, cell in result.cells.items()}
    names = f"id {' '.join(question.PARTS)} kind observed_on as_of row_days not_applicable"
    return _fields(result, names) | {"cells": cells}


def _meanings(rows: Mapping[str, Row]) -> dict[str, Json]:
    return {name: _fields(row, "shape words yes ranks") for name, row in rows.items()}


def _fields(record: object, names: str) -> dict[str, Json]:
    return {name: getattr(record, name) for name in names.split()}


def _union(name: str, words: Sequence[str]) -> str:
    return f"export type {name} =" + "".join(f"\n  | {json.dumps(word)}" for word in words) + ";\n"


def _constant(declaration: str, value: Json) -> str:
    # In a JavaScript literal, unlike JSON, a plain "__proto__" key sets the prototype.
    literal = re.sub(r'(?m)^( *)"__proto__":', r'\1["__proto__"]:', json.dumps(value, indent=2))
    return f"const {declaration} = {literal};\n"
