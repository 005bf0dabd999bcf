import json
import shlex
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import saved, target
from truth_samples import VECTORS, ask_python, holds

from capdrill import truth
from capdrill.truth import commands, lineage
from capdrill.truth.rows import ROWS


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: ascii(vector["ask"]))
def test_vector(sources, vector):
    outcome = ask_python(sources, vector)
    assert holds(vector["is"], outcome), outcome


def test_unknown_is_neither_true_nor_a_no(tmp_path):
    cells = {"images": True, "interrupt": False, "resume": None}
    matrix = truth.load(saved(tmp_path, target(cells=cells)))
    answers = [matrix.supports("alpha", row) for row in cells]
    assert [bool(answer) for answer in answers] == [True, False, False]
    assert [bool(answer.state) for answer in answers] == [True, False, False]
    assert [answer == True for answer in answers] == [True, False, False]  # noqa: E712
    assert [answer == False for answer in answers] == [False, True, False]  # noqa: E712
    assert [answer.no for answer in answers] == [False, True, False]
    assert answers == ["yes", "no", "unknown"]
    agent = matrix.agent("alpha")
    assert not any([agent.resume_plan(), agent.clone_plan(), agent.swap_plan(agent)])


def test_a_caller_cannot_change_the_matrix_through_an_answer(tmp_path):
    matrix = truth.load(saved(tmp_path, target(cells={"resume": []})))
    matrix.supports("alpha", "resume").value.append("load")
    assert matrix.supports("alpha", "resume").no


def test_a_loaded_matrix_goes_stale(tmp_path, monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=40)

    matrix = truth.load(saved(tmp_path, target(cells={"images": True})))
    assert matrix.supports("alpha", "images")
    monkeypatch.setattr(lineage, "datetime", Later)
    assert "stale" in matrix.supports("alpha", "images").reason


def test_a_fresh_drill_replaces_a_stale_one_of_the_same_setup(tmp_path):
    file = saved(tmp_path, target(cells={"images": True}))
    document = json.loads(file.read_text())
    old = {"observed_on": "2020-01-01", "cells": {"images": {"value": False}}}
    document["targets"].insert(0, document["targets"][0] | old)
    file.write_text(json.dumps(document))
    assert truth.load(file).supports("alpha", "images").yes


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda path: truth.load(path, today="2026-12-25"), "today must be a datetime.date"),
        (lambda path: truth.load(path, today=datetime.now(UTC)), "today must be a datetime.date"),
        (lambda path: truth.load(path, max_age_days="30"), "max_age_days must be a whole number"),
        (lambda path: truth.load(path, allow_fakes="false"), "allow_fakes must be True or False"),
        (lambda path: truth.load(path).agent(None), "agent must be a name"),
        (lambda path: truth.load(path).agent("codex", version=2.13), "version must be a string"),
        (lambda path: truth.load(path).agent("codex", any_version="no"), "any_version must be"),
        (lambda path: truth.load(path).agent("codex").swap_plan("opencode"), r"matrix\.agent"),
        (lambda path: truth.load(path).agent("codex").runs_unasked(["ls"]), "command must be"),
    ],
)
def test_a_wrong_type_is_refused_at_once(vector_matrix, slip, message):
    with pytest.raises(TypeError, match=message):
        slip(vector_matrix)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_matrix_as_windows_saves_it(tmp_path, encoding):
    file = saved(tmp_path, target(cells={"images": True}))
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert truth.load(tmp_path).supports("alpha", "images").yes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 4', "format 4 is newer"),
        ('"format_version": 2', '"format_version": true', "must be int"),
        ('"targets"', '"agents"', "'targets' is missing"),
        ('"value": true', '"value": "false"', r"targets\[0\].cells.images: the value does not"),
        ('"value": true', '"value": 1', "does not fit a flag row"),
        ('"value": true', '"worth": true', "'value' is missing"),
        ('"value": true', '"value": true, "value": false', "'value' is given twice"),
        ('"value": true', '"value": tr', r"matrix.json:\d+: not valid JSON"),
        ('"value": true', '"value": ' + "[" * 100_000, "nested too deeply"),
        ('"kind": "real"', '"kind": "Fake"', "unknown kind 'Fake'"),
        ('"observed_on": "', '"observed_on": "x', "'observed_on' must be a date like"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_matrix_is_refused_with_the_cause(tmp_path, old, new, message):
    file = saved(tmp_path, target(cells={"images": True}))
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(truth.MatrixError, match=message):
        truth.load(file)


def test_a_missing_matrix_is_refused(tmp_path):
    with pytest.raises(truth.MatrixError, match=r"matrix\.json: No such file"):
        truth.load(tmp_path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["load", "ran", "kept", "own", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner),
    max_leaves=4,
)


@given(st.sampled_from(list(ROWS)), JSON)
def test_it_takes_any_value_of_a_rows_shape(tmp_path_factory, row, value):
    file = saved(tmp_path_factory.getbasetemp(), target())
    document = json.loads(file.read_text())
    document["targets"][0]["cells"] = {row: {"value": value}}
    file.write_text(json.dumps(document))
    if value is None or ROWS[row].shape.fits(value):
        assert truth.load(file).supports("alpha", row).reason
    else:
        with pytest.raises(truth.MatrixError):
            truth.load(file)


@given(st.lists(st.sampled_from(["ls", "a", " ", " ", "'", '"', ";", "|", "&&", "'; '"])))
def test_segments_are_those_of_an_independent_lexer(pieces):
    command = "".join(pieces)
    if segments := commands.parse(command):
        lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        ours = [word for after, words in segments for word in (after, *words)][1:]
        assert [shlex.split(word)[0] for word in ours] == list(lexer)


IMPORT = """
import json, sys
before = set(sys.modules)
import capdrill.truth
print(json.dumps(sorted(set(sys.modules) - before)))
"""


def test_it_imports_only_the_standard_library():
    modules = json.loads(subprocess.check_output([sys.executable, "-I", "-c", IMPORT]))
    outside = {name for name in modules if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in outside if not name.startswith("capdrill.truth")} == {"capdrill"}
