"""Results through a gateway: how they are stored, and that none is taken for the agent's own."""

import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from samples import runs_in, saved, target
from stores import store_of

from capdrill import truth
from capdrill.export.mcp_tools import TOOLS
from capdrill.export.schema import matrix_schema
from capdrill.matrix.file import matrix_json, open_results
from capdrill.matrix.merge import merge
from capdrill.matrix.runs import Runs
from capdrill.matrix.store import add, read_addition
from capdrill.truth.records import Through
from capdrill.truth.results import Results

SAMPLE = Path(__file__).with_name("3")
NO_FORK = {"fork_history": "it has no way to fork"}
DIRECT = target("codex", cells={"images": True}, recipe="one")
THROUGH = target(
    "codex", cells={"images": False}, through="acpx@0.19.1", not_offered=NO_FORK, recipe="two"
)


def format_of(file):
    return json.loads(file.read_text())["format_version"]


def test_the_sample_matrix_opens_whole():
    document = json.loads((SAMPLE / "matrix.json").read_text())
    jsonschema.validate(document, json.loads(matrix_schema()))
    assert matrix_json(open_results(SAMPLE))["targets"] == document["targets"]


@pytest.mark.parametrize("path", [SAMPLE, SAMPLE / "store"], ids=["matrix", "store"])
def test_the_samples_answer_for_the_agent_and_for_the_gateway(path):
    matrix = truth.load(path, max_age_days=None, allow_fakes=True)
    relayed = matrix.agent("fake:honest", through="fake:drops-images")
    assert matrix.agent("fake:honest").accepts_image().yes
    assert relayed.accepts_image().no
    assert "not offered" in relayed.supports("fork_history").reason


def test_only_a_matrix_with_a_gateway_has_the_newer_format(tmp_path):
    assert format_of(saved(tmp_path, DIRECT)) == 2
    assert format_of(saved(tmp_path, DIRECT, THROUGH)) == 3


@pytest.mark.parametrize(("profile", "more"), [("default", {}), ("strict", {"profile": "strict"})])
def test_a_gateways_profile_is_written_unless_it_is_the_default(tmp_path, profile, more):
    result = replace(THROUGH, through=Through("acpx", "0.19.1", profile))
    (written,) = json.loads(saved(tmp_path, result).read_text())["targets"]
    assert written["through"] == {"id": "acpx", "version": "0.19.1", **more}
    assert open_results(tmp_path).targets == (result,)


@pytest.mark.parametrize("through", ["acpx", {}, {"id": "acpx"}, {"id": 1, "version": "1"}, False])
def test_a_damaged_gateway_is_not_taken_for_none(tmp_path, through):
    document = matrix_json(Results.of([THROUGH]))
    document["targets"][0]["through"] = through
    (tmp_path / "matrix.json").write_text(json.dumps(document))
    with pytest.raises(truth.MatrixError, match=r"targets\[0\]\.through: "):
        truth.load(tmp_path)


def test_a_store_gets_the_newer_format_with_its_first_gateway(tmp_path):
    store = tmp_path / "store"
    for results, formats in (([DIRECT], [1]), ([DIRECT, THROUGH], [1, 2]), ([DIRECT], [1, 2])):
        add(store, read_addition(saved(tmp_path / "out", *results)))
        assert format_of(store / "store.json") == max(formats)
        assert sorted(map(format_of, store.glob("runs/*/*/*.json"))) == formats
    assert open_results(store).targets == (DIRECT, THROUGH)


def test_a_store_leaves_out_a_working_copy(tmp_path):
    matrix = saved(tmp_path / "out", DIRECT, replace(THROUGH, through=Through("mine", "unknown")))
    addition = read_addition(matrix)
    assert addition.left_out == ["codex@1.0.0 --through mine: the gateway's version is not known"]
    assert list(addition.runs.values()) == [DIRECT]


def test_a_merge_keeps_the_two_apart_and_whole():
    first = replace(THROUGH, not_offered={}, in_other_shards=("fork_history",))
    merged = merge([Results.of([DIRECT, first]), Results.of([replace(THROUGH, cells={})])])
    assert merged.conflicts == ()
    assert merged.matrix.targets == (DIRECT, THROUGH)


def test_a_row_that_one_run_observed_and_another_was_not_offered_is_disputed():
    forks = target("codex", cells={"fork_history": ["fork"]}, through="acpx@0.19.1")
    merged = merge([Results.of([THROUGH]), Results.of([forks])])
    assert [conflict.row for conflict in merged.conflicts] == ["fork_history"]


def test_history_is_of_the_agent_unless_a_gateway_is_named(capdrill, tmp_path):
    later = [replace(DIRECT, version="2.0.0", through=it) for it in (None, THROUGH.through)]
    store = store_of(tmp_path, DIRECT, THROUGH, *later)
    assert "no -> yes" not in capdrill("history", store).stdout
    told = capdrill("history", store, "--through=acpx").stdout
    assert "no -> yes" in told
    assert f"capdrill explain {store} codex@2.0.0 images --through acpx@0.19.1" in told
    assert "1.0.0: not offered" in capdrill("history", store, "codex", "--through=acpx").stdout


def test_the_chosen_results_of_a_store_stay_chosen(tmp_path):
    store = store_of(tmp_path, DIRECT, THROUGH)
    assert len(runs_in([store]).histories) == 2
    assert [it.head for it in Runs.of([open_results(store).through(None)]).histories] == [DIRECT]


def test_sync_corrects_a_spec_from_the_agent_alone(capdrill, tmp_path):
    (spec := tmp_path / "codex.yaml").write_text("id: codex\ncapabilities:\n  images: false\n")
    assert "+  images: true" in capdrill("sync", saved(tmp_path, DIRECT, THROUGH), spec).stdout


@pytest.mark.parametrize(("through", "supported"), [(None, True), ("acpx", False), ("other", None)])
def test_the_mcp_tools_answer_for_a_gateway(tmp_path, through, supported):
    matrix = truth.load(saved(tmp_path, DIRECT, THROUGH))
    reply = TOOLS["provider_tool_capabilities"](cli="codex", through=through).answer(matrix)
    assert reply["surfaces"]["acp"]["images"]["supported"] is supported
