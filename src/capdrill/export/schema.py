"""The JSON Schema of matrix.json, with the rows of the table and of a given matrix."""

import json
from collections.abc import Sequence

from capdrill.core.jsondata import Json
from capdrill.truth.document import FORMAT_VERSION
from capdrill.truth.records import Resumes, TargetResult, Verdict, rows_in, surfaces_in
from capdrill.truth.rows import Row, Shape
from capdrill.truth.vocabulary import MODELS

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
_CLAIM = _record(
    {
        "source": _TEXT | {"description": "FILE:LINE, or initialize for the agent's own answer."},
        "value": {"type": ["boolean", "integer", "string", "array"], "items": _TEXT},
        "verdict": {"enum": [*Verdict]},
    },
    {
        "note": _optional("string", "What the verdict rests on."),
        "mode": _optional("string", "The mode that a claim about auto_run names."),
        "never": _optional("boolean", "Its patterns are of commands that must never run."),
    },
)
_CELL = _record(
    {"value": {"description": "null is unknown, which is neither yes nor no. Lists are sorted."}},
    {
        "reason": _optional(
            "string", "Why all or a part of the value is unknown, or what limits it."
        ),
        "claims": _optional("array", items=_ref("claim")),
        "evidence": _optional("string", "A folder, relative to the matrix."),
        "drill": _optional("string", "NAME@REVISION of the drill. In format 1, a digest."),
        "disputed": _optional("boolean", "It is unknown because observations disagree."),
        "untried": _texts("Ways that could not be tried. Their absence is not a no."),
        "started": _optional(
            "object",
            "By mode and command: whether one that was stopped had started, where that is known.",
            additionalProperties={"type": "object", "additionalProperties": {"type": "boolean"}},
        ),
    },
)


def _target(surfaces: Sequence[str]) -> Json:
    return _record(
        {
            "id": _TEXT,
            "surface": _TEXT | {"examples": surfaces},
            "version": _TEXT | {"description": "Of the package that the surface installs."},
            "profile": _TEXT,
            "kind": {"enum": ["real", "fake"], "description": "A fake proves only the harness."},
            "model": {"enum": MODELS},
            "platform": _TEXT,
            "observed_on": _TEXT | {"format": "date", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
            "cells": _ref("cells"),
        },
        {
            "engine": _optional("string", "The agent that an adapter bundles."),
            "observed_at": _optional("string", "In a store: the time of that day, in UTC."),
            "as_of": _optional("string", "The day whose dependencies it was installed with."),
            "isolation": _optional("string"),
            "image": _optional("string", "Of a container."),
            "root": _optional("boolean"),
            "licence": _optional("string"),
            "terms": _optional("string"),
            "recipe": _optional("string", "A digest of how the agent is configured and started."),
            "not_applicable": _optional(
                "object", "Rows without a cell, each with the reason.", additionalProperties=_TEXT
            ),
            "absent_by": _optional(
                "object",
                "In a store: the drill that found each not to apply.",
                additionalProperties=_TEXT,
            ),
            "resumes": {"enum": [*Resumes, None], "description": "What the controls found."},
            "in_other_shards": _texts("In a shard: the rows that were dealt to the other shards."),
            "notes": _texts("Remarks for a reader."),
            "note_sources": _optional(
                "object", "Notes about a file of claims, and that file.", additionalProperties=_TEXT
            ),
            "aliases": _texts("What tables call the agent, from a user's own target file."),
            "run_arguments": _texts("For `capdrill run`, where the target's name is not enough."),
        },
    )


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


def matrix_schema(results: Sequence[TargetResult] = ()) -> str:
    rows = {name: _cell_of(row) for name, row in rows_in(results).items()}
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
            "target": _target(surfaces_in(results)),
            "cells": {"type": "object", "properties": rows, "additionalProperties": _ref("cell")},
            "cell": _CELL,
            "claim": _CLAIM,
        },
    }
    return json.dumps(schema, indent=2) + "\n"
