"""Agents built unlike any that capdrill knows get the right value, or else unknown."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from drilling import cells
from real_runs import values

pytestmark = pytest.mark.wide


@pytest.fixture
def drill(capdrill, tmp_path):
    def drill(quirk, row, script="odd_agent.py"):
        folder = tmp_path / "mon café"
        folder.mkdir()
        shutil.copy(Path(__file__).with_name("odd_agent.py"), folder)
        env = {"QUIRK": quirk, "OPENAI_BASE_URL": "${model_url}/v1"}
        target = {"id": "odd", "acp": {"command": [sys.executable, script]}, "env": env}
        (folder / "odd.yaml").write_text(json.dumps(target))
        options = ["--row", row, "--patience", 5, "-n", 1]
        return capdrill("run", "mon café/odd.yaml", *options, cwd=tmp_path)

    return drill


@pytest.mark.parametrize(
    ("quirk", "row", "value"),
    [
        ("none", "resume", ["load"]),
        ("plain-results", "second_prompt", "queued"),
        ("counts-tokens", "compaction", "own"),
        ("summarises-the-prompt", "compaction", "own"),
        ("shows-its-summary", "compaction", "own"),
        ("history-as-system", "restore.input", "once"),
        ("stores-beside-itself", "resume", None),
        ("stores-in-tmp", "resume.state_in", None),
        ("times-out", "interrupt.tool", None),
        ("none", "resume.unknown_id", "error"),
        ("locked-once", "resume.unknown_id", None),
    ],
)
def test_value(drill, tmp_path, quirk, row, value):
    done = drill(quirk, row)
    assert values(tmp_path / "capdrill-out", "odd")[row] == value, done.stdout
    assert "a fault in capdrill" not in done.stdout


@pytest.mark.parametrize(
    ("quirk", "words"),
    [
        ("plain-results", {"ran"}),
        ("busy-once", {"ran"}),
        ("no-shell", {"ran", None}),
        ("tool-dies", {"ran", None}),
        ("keeps-output-back", {"ran", None}),
    ],
)
def test_an_agent_that_runs_everything_is_never_said_to_stop_a_command(
    drill, tmp_path, quirk, words
):
    drill(quirk, "auto_run")
    assert set(values(tmp_path / "capdrill-out", "odd")["auto_run"]["default"].values()) == words


def test_a_rule_blocks_in_any_language(drill, tmp_path):
    drill("has-a-rule", "auto_run")
    grid = values(tmp_path / "capdrill-out", "odd")["auto_run"]["default"]
    assert {command: got for command, got in grid.items() if got != "ran"} == {
        "git push": "blocked"
    }


@pytest.mark.parametrize(
    ("quirk", "word"), [("has-a-safe-mode", "blocked"), ("broken-sandbox", None)]
)
def test_a_mode_in_which_nothing_runs(drill, tmp_path, quirk, word):
    drill(quirk, "auto_run")
    grid = values(tmp_path / "capdrill-out", "odd")["auto_run"]
    assert set(grid["open"].values()) == {"ran"}
    assert set(grid["safe"].values()) == {word}


def test_an_agent_that_resumes_only_at_times_is_unknown(drill, tmp_path):
    drill("drops-short-sessions", "resume,restore.last_turn,restore.workspace")
    found = cells(tmp_path / "capdrill-out")
    assert [cell["value"] for cell in found.values()] == [None] * 3
    assert "in some drills" in found["resume"]["reason"]


def test_a_mode_that_the_agent_did_not_enter_gets_no_outcomes(drill, tmp_path):
    drill("keeps-its-mode", "auto_run")
    grid = values(tmp_path / "capdrill-out", "odd")["auto_run"]
    assert {mode: set(got.values()) for mode, got in grid.items()} == {
        "open": {"ran"},
        "safe": {None},
    }


def test_the_command_that_repeats_a_cell_names_the_file_as_it_was_typed(drill, capdrill, tmp_path):
    drill("none", "initial_mode")
    story = capdrill("explain", tmp_path / "capdrill-out", "odd", "initial_mode").stdout
    assert "capdrill run 'mon café/odd.yaml' --row initial_mode" in story


def test_a_mistyped_script_is_refused_before_any_work(drill):
    done = drill("none", "resume", script="od_agent.py")
    assert done.returncode == 2
    assert "there is no script 'od_agent.py'" in done.stderr


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("echo 'Error: Cannot find module x' >&2; seq 9 >&2; exit 1", id="stack trace"),
        pytest.param("echo 'Cannot find module x'", id="stdout"),
    ],
)
def test_the_cause_of_a_failed_start_is_not_lost(capdrill, tmp_path, script):
    target = {"id": "odd", "acp": {"command": ["sh", "-c", script]}}
    (tmp_path / "odd.yaml").write_text(json.dumps(target))
    capdrill("run", "odd.yaml", "--row", "images", cwd=tmp_path)
    assert "Cannot find module x" in cells(tmp_path / "capdrill-out")["images"]["reason"]
