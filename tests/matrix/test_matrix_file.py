"""The file, its schema and the rows say the same."""

import json
from copy import deepcopy
from dataclasses import fields

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator
from matrix_strategies import matrices
from samples import saved, target

from capdrill.core.errors import InputError
from capdrill.export.schema import matrix_schema
from capdrill.matrix.file import matrix_json, open_results
from capdrill.truth.records import Cell, JudgedClaim, TargetResult, Verdict
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, Row

VALIDATOR = Draft202012Validator(json.loads(matrix_schema()))
DEFINITIONS = VALIDATOR.schema["$defs"]
ABSENT = object()

CLAIM = JudgedClaim("a.yaml:3", "load", Verdict.CONFIRMED, "a note")
FULL = target(
    cells={"resume": Cell(["load"], "why", (CLAIM,), "evidence/a", "d1", ("native",))},
    engine="alpha 2",
    root=False,
    licence="MIT",
    terms="permitted",
    recipe="r1",
    not_applicable={"images": "no way to send one"},
    notes=("a note",),
)


def loads(folder, document):
    (folder / "matrix.json").write_text(json.dumps(document))
    return open_results(folder)


def accepted(folder, document):
    try:
        loads(folder, document)
    except InputError:
        return False
    return True


def edited(trail, value):
    document = place = deepcopy(matrix_json(Results.of([FULL], (1, 2))))
    for step in trail[:-1]:
        place = place[step]
    if value is ABSENT:
        del place[trail[-1]]
    else:
        place[trail[-1]] = value
    return document


def trails(value, trail=()):
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*trail, step)
        if isinstance(child, dict | list):
            yield from trails(child, (*trail, step))


def test_every_field_survives(tmp_path):
    assert open_results(saved(tmp_path, FULL, shard=(1, 2))) == Results.of([FULL], (1, 2))


@given(matrices)
def test_any_matrix_is_valid_and_comes_back(tmp_path_factory, matrix):
    VALIDATOR.validate(matrix_json(matrix))
    assert loads(tmp_path_factory.getbasetemp(), matrix_json(matrix)) == matrix


def test_the_order_of_targets_does_not_change_the_bytes(tmp_path):
    one, other = target("a", cells={"images": True, "resume": []}), target("b")
    assert saved(tmp_path, one, other).read_bytes() == saved(tmp_path, other, one).read_bytes()


def test_the_schema_describes_every_field_and_row():
    Draft202012Validator.check_schema(VALIDATOR.schema)
    for name, record in (("target", TargetResult), ("cell", Cell), ("claim", JudgedClaim)):
        stored = {field.name for field in fields(record) if field.compare}
        assert set(DEFINITIONS[name]["properties"]) == stored
    assert {*DEFINITIONS["row"]["properties"], "name", "traits"} == {
        field.name for field in fields(Row)
    }
    assert DEFINITIONS["claim"]["properties"]["verdict"]["enum"] == list(Verdict)
    described = {
        row: cell["description"] for row, cell in DEFINITIONS["cells"]["properties"].items()
    }
    assert described == {row.name: row.question for row in ROWS.values()}


def test_the_schema_admits_the_values_that_the_rows_do():
    words = sorted({word for row in ROWS.values() for word in row.words})
    shapes = [[word, [word], {"mode": {"ls": word}}] for word in words]
    candidates = [True, 1, [], {}, {"mode": {"ls": None}}, *(v for each in shapes for v in each)]
    for name, cell in DEFINITIONS["cells"]["properties"].items():
        schema = Draft202012Validator(cell["properties"]["value"])
        assert schema.is_valid(None)
        assert list(filter(schema.is_valid, candidates)) == list(
            filter(ROWS[name].admits, candidates)
        )


@pytest.mark.parametrize("value", [ABSENT, None, True, 0, "x", ["x"], {"x": 1}], ids=range(7))
def test_schema_and_loader_agree_on_any_one_edit(tmp_path, value):
    for trail in trails(matrix_json(Results.of([FULL], (1, 2)))):
        document = edited(trail, value)
        # The schema lists today's words, and the reader also takes those of a later release.
        new_word = value in ("x", ["x"]) and {"verdict", "value"} & {*trail} and "cells" in trail
        valid, read = VALIDATOR.is_valid(document), accepted(tmp_path, document)
        assert read == valid or (read and new_word), trail


@pytest.mark.parametrize(
    ("trail", "value", "message"),
    [
        (["format_version"], 4, "format 4 is newer"),
        (["shard"], [3, 2], "I from 1 to N"),
        (
            ["targets", 0, "observed_on"],
            "25.12.2026",
            r"targets\[0\]: 'observed_on' must be a date",
        ),
        (["rows", "resume", "ranks"], [[1]], r"rows\.resume: 'ranks' and 'hazards' must list"),
        (
            ["targets", 0, "cells", "resume", "value"],
            "load",
            r"cells\.resume: the value does not fit",
        ),
        (["targets"], matrix_json(Results.of([FULL]))["targets"] * 2, "listed twice"),
    ],
)
def test_a_bad_matrix_is_refused_with_place_and_cause(tmp_path, trail, value, message):
    with pytest.raises(InputError, match=message):
        loads(tmp_path, edited(trail, value))
