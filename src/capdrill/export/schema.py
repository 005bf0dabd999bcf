"""The JSON Schema of matrix.json, with the rows of the table and of a given matrix."""

import json

from capdrill.core.jsondata import Json
from capdrill.truth.document import FORMAT_VERSION
from capdrill.truth.fields import Stored, keys_of
from capdrill.truth.records import Cell, JudgedClaim, TargetResult, Through, Verdict, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import Row, Shape

_TEXT = {"type": "string"}
_WORD_OR_FLAG = {"type": ["string", "boolean"]}


def _optional(kind: str, description: str = "", **more: Json) -> Json:
    return {"type": [kind, "null"], **({"description": description} if description else {}), **more}


def _texts(description: str) -> Json:
    return _optional("array", description, items=_TEXT)


def _record(required: dict[str, Json], optional: dict[str, Json]) -> Json:
    return {"type": "object", "required": [*required], "properties": required | optional}


def _ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


_ROW = _record(
    {"shape": _TEXT | {"examples": [*Shape]}},
    {
        "question": _optional("string"),
        "words": _texts("What a choice, a list of ways or a grid's outcome can be."),
        "ranks": _optional(
            "array",
            "Best first. Values in one group are equally good.",
            items={"type": "array", "items": _WORD_OR_FLAG},
        ),
        "yes": _texts("The words that count as support."),
        "hazards": _optional("array", "Values that act or fail unseen.", items=_WORD_OR_FLAG),
        "burden": _optional("boolean", "True, or a longer list, is worse."),
    },
)
_BY_KIND: dict[str, Json] = {
    "text": _TEXT,
    "flag": {"type": "boolean"},
    "day": _TEXT | {"format": "date", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
    "texts": {"type": "array", "items": _TEXT},
    "text_by_key": {"type": "object", "additionalProperties": _TEXT},
    "starts": {
        "type": "object",
        "additionalProperties": {"type": "object", "additionalProperties": {"type": "boolean"}},
    },
}


def _record_of(record: type, required: dict[str, Json], optional: dict[str, Json]) -> Json:
    """A dataclass's plain fields, and the others that are given."""
    keys = keys_of(record).items()
    return _record(
        {name: _key(key) for name, key in keys if key.required} | required,
        {name: _key(key) for name, key in keys if not key.required} | optional,
    )


def _key(key: Stored) -> Json:
    """A key that is not required may also be null."""
    schema = dict(_BY_KIND[key.kind])
    if key.words:
        schema = {"enum": key.words if key.required else [*key.words, None]}
    elif not key.required:
        schema["type"] = [schema["type"], "null"]
    return schema | ({"description": key.description} if key.description else {})


def _cell_of(row: Row) -> Json:
    word = {"enum": [*row.words, None]}
    value = {
        Shape.FLAG: _optional("boolean"),
        Shape.TEXT: _optional("string"),
        Shape.CHOICE: word,
        Shape.WAYS: _optional("array", items={"enum": row.words}),
        Shape.GRID: _optional(
            "object", additionalProperties={"type": "object", "additionalProperties": word}
        ),
    }[row.shape]
    return {"description": row.question, **_ref("cell"), "properties": {"value": value}}


def matrix_schema(results: Results | None = None) -> str:
    results = results or Results.of(())
    rows = {name: _cell_of(row) for name, row in rows_in(results.targets).items()}
    surface = _TEXT | {"examples": results.surfaces}
    value = {"description": "null is unknown, which is neither yes nor no. Lists are sorted."}
    claimed = {"type": ["boolean", "integer", "string", "array"], "items": _TEXT}
    pair = {"items": {"type": "integer", "minimum": 1}, "minItems": 2, "maxItems": 2}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "capdrill matrix",
        "description": "What coding agents were seen to do. Readers ignore keys that are new.",
        **_record(
            {
                "format_version": {"enum": [*range(1, FORMAT_VERSION + 1)]},
                "targets": {"type": "array", "items": _ref("target")},
            },
            {
                "rows": _optional("object", "What each means.", additionalProperties=_ref("row")),
                "shard": _optional("array", "[I, N]: this is only shard I of N of a run.", **pair),
            },
        ),
        "$defs": {
            "row": _ROW,
            "target": _record_of(
                TargetResult,
                {"surface": surface, "cells": _ref("cells")},
                {"through": _ref("through")},
            ),
            "through": _record_of(Through, {}, {}) | _optional("object", Through.__doc__ or ""),
            "cells": {"type": "object", "properties": rows, "additionalProperties": _ref("cell")},
            "cell": _record_of(
                Cell, {"value": value}, {"claims": _optional("array", items=_ref("claim"))}
            ),
            "claim": _record_of(
                JudgedClaim, {"value": claimed, "verdict": {"enum": [*Verdict]}}, {}
            ),
        },
    }
    return json.dumps(schema, indent=2) + "\n"
