"""A store that has gone over a gateway's releases and over the agent's, in each view."""

import json
import re
from dataclasses import replace

import pytest
from samples import saved
from stores import run_of, store_of

from capdrill.matrix.store import add, read_addition
from capdrill.matrix.store_lists import StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.records import Through


def through(agent, gateway, value, **setup):
    return run_of(agent, {"images": value}, through=Through("gw", gateway), **setup)


# The gateway lost images in 0.10.0. Behind its 0.9.0, the agent gained them in 2.0.0.
RUNS = [
    through("1.0.0", "0.9.0", False),
    through("2.0.0", "0.9.0", True),
    through("2.0.0", "0.10.0", False),
    through("2.0.0", "0.12.0", False),
    run_of("1.0.0", {"images": False}),
    run_of("2.0.0", {"images": True}),
]
RELEASES = {Walked.AGENT: ["1.0.0", "2.0.0"], Walked.GATEWAY: [f"0.{n}.0" for n in range(9, 13)]}


@pytest.fixture
def store(tmp_path):
    folder = store_of(tmp_path / "store", *RUNS, *RUNS)
    for walked, releases in RELEASES.items():
        StoreLists.of(folder, RUNS[0], walked).add_releases(dict.fromkeys(releases, ""))
    return folder


def targets(capdrill, store, *words):
    return json.loads(capdrill("history", store, "--through=gw", "--json", *words).stdout)[
        "targets"
    ]


def test_each_change_names_whose_release_it_came_in_and_what_stayed_fixed(
    capdrill, store, snapshot
):
    said = capdrill("history", "store", "codex", "--through", "gw", cwd=store.parent).stdout
    assert said == snapshot


def test_json_has_a_version_only_for_the_one_that_stays_fixed(capdrill, store):
    gateway, agent = targets(capdrill, store)
    assert gateway["over"] == "gateway"
    assert (gateway["version"], gateway["through"]["version"]) == ("2.0.0", None)
    assert [span["drilled"] for span in gateway["rows"]["images"]] == [
        ["0.9.0"],
        ["0.10.0", "0.12.0"],
    ]
    assert gateway["changes"][0]["setup_changes"] == []
    assert agent["over"] == "agent"
    assert (agent["version"], agent["through"]["version"]) == (None, "0.9.0")


def test_a_version_selects_as_it_does_for_track(capdrill, store):
    assert [each["over"] for each in targets(capdrill, store, "codex@2.0.0")] == ["gateway"]
    assert [each["over"] for each in targets(capdrill, store, "--through=gw@0.9.0")] == ["agent"]


def test_another_engine_is_never_a_change_of_the_gateway(capdrill, tmp_path):
    runs = (
        through("1.0.0", "1", True, engine="core 1"),
        through("1.0.0", "2", False, engine="core 2"),
    )
    found = targets(capdrill, store_of(tmp_path, *runs, *runs))
    assert [each["changes"] for each in found] == [[], []]


def test_other_dependencies_of_the_agent_are_named_beside_the_gateways_release(capdrill, tmp_path):
    runs = RUNS[1], replace(RUNS[2], as_of="2026-01-01")
    said = capdrill("history", store_of(tmp_path, *runs), "--through=gw").stdout
    assert "perhaps not the gateway, since so did dependencies" in said


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_a_report_has_one_line_for_each_walk(capdrill, store, kind):
    said = capdrill("report", store, "--format", kind).stdout
    assert "gw 0.9.0 to 0.12.0: 3 of 4 releases drilled" in said
    assert "in gw 0.10.0, after 0.9.0" in said
    assert "in codex 2.0.0, after 1.0.0" in said
    assert "so did" not in said


def test_a_working_copy_is_not_taken_for_an_old_release(capdrill, store, tmp_path):
    matrix = saved(tmp_path / "out", through("2.0.0", "unknown", True))
    said = capdrill("report", store, matrix, "--format=junit").stdout
    suites = re.findall(r'<testcase classname="(.*?)(?: \(|")', said)
    assert sorted(suites) == [
        "codex",
        "codex --through gw@0.9.0",
        "codex --through gw@unknown",
        "codex@2.0.0 --through gw",
    ]


def test_a_report_can_leave_out_the_other_gateways(capdrill, store):
    store_of(store, replace(RUNS[1], through=Through("other", "1.0.0")))
    said = capdrill("report", store, "--format=markdown", "--through=other").stdout
    assert "`codex@2.0.0`" in said
    assert "through other" in said
    assert "through gw" not in said
    assert capdrill("report", store, "--format=markdown", "--through=none").returncode == 2


def test_another_store_takes_the_lists_of_both_walks(capdrill, store, tmp_path):
    add(tmp_path / "other", read_addition(store))
    assert targets(capdrill, tmp_path / "other") == targets(capdrill, store)
