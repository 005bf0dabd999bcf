"""Agents built unlike any that capdrill knows get the right value, or else unknown."""

import json
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from drilling import entries

pytestmark = pytest.mark.wide

FOLDER = "mon café"
# Row -> quirk -> its value.
VALUES = {
    "resume": {"none": ["load"], "stores-beside-itself": None},
    "second_prompt": {"plain-results": "queued"},
    "compaction": {
        "counts-tokens": "own",
        "summarises-the-prompt": "own",
        "shows-its-summary": "own",
    },
    "restore.input": {"history-as-system": "once"},
    "resume.state_in": {"stores-in-tmp": None},
    "interrupt.tool": {"times-out": None},
    "resume.unknown_id": {"none": "error", "locked-once": None},
}
# Quirk -> mode -> the words of its commands in auto_run.
GRIDS = {
    # An agent that runs everything is never said to stop a command.
    "plain-results": {"default": {"ran"}},
    "busy-once": {"default": {"ran"}},
    "no-shell": {"default": {"ran", None}},
    "tool-dies": {"default": {"ran", None}},
    "keeps-output-back": {"default": {"ran", None}},
    "has-a-rule": {"default": {"ran", "blocked"}},
    # A mode in which nothing runs is blocked only by a rule, and only if the agent entered it.
    "has-a-safe-mode": {"open": {"ran"}, "safe": {"blocked"}},
    "broken-sandbox": {"open": {"ran"}, "safe": {None}},
    "keeps-its-mode": {"open": {"ran"}, "safe": {None}},
}


def target_file(top, name, command=(sys.executable, "odd_agent.py")):
    """The file's path from `top`. The target is named after its quirk."""
    (top / FOLDER).mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("odd_agent.py"), top / FOLDER)
    env = {"QUIRK": name, "OPENAI_BASE_URL": "${model_url}/v1"}
    target = {"id": name, "acp": {"command": command}, "env": env}
    (top / FOLDER / f"{name}.yaml").write_text(json.dumps(target))
    return f"{FOLDER}/{name}.yaml"


def cells_by_id(top):
    return {entry["id"]: entry["cells"] for entry in entries(top / "capdrill-out")}


@pytest.fixture(scope="module")
def drilled(capdrill, tmp_path_factory):
    """One run serves all the quirks that are tried on a row. It gives the folder that it ran in."""

    @cache
    def run(rows, *quirks):
        top = tmp_path_factory.mktemp("odd")
        files = [target_file(top, quirk) for quirk in quirks]
        done = capdrill("run", *files, "--row", rows, "--patience", 5, "-n", 2, cwd=top)
        assert done.returncode in (0, 3), done.stderr
        assert "a fault in capdrill" not in (top / "capdrill-out/matrix.json").read_text()
        return top

    return run


@pytest.mark.parametrize(
    ("row", "quirk"), [(row, quirk) for row in VALUES for quirk in VALUES[row]]
)
def test_value(drilled, row, quirk):
    cell = cells_by_id(drilled(row, *VALUES[row]))[quirk][row]
    assert cell["value"] == VALUES[row][quirk], cell


@pytest.mark.thorough
@pytest.mark.parametrize("quirk", GRIDS)
def test_grid(drilled, quirk):
    grid = cells_by_id(drilled("auto_run", *GRIDS))[quirk]["auto_run"]["value"]
    assert {mode: set(got.values()) for mode, got in grid.items()} == GRIDS[quirk]


def test_a_rule_blocks_in_any_language(drilled):
    grid = cells_by_id(drilled("auto_run", *GRIDS))["has-a-rule"]["auto_run"]["value"]
    assert [command for command, got in grid["default"].items() if got != "ran"] == ["git push"]


def test_an_agent_that_resumes_only_at_times_is_unknown(drilled):
    top = drilled("resume,restore.last_turn,restore.workspace", "drops-short-sessions")
    (found,) = cells_by_id(top).values()
    assert [cell["value"] for cell in found.values()] == [None] * 3
    assert "in some drills" in found["resume"]["reason"]


def test_the_command_that_repeats_a_cell_names_the_file_as_it_was_typed(drilled, capdrill):
    out = drilled("resume", *VALUES["resume"]) / "capdrill-out"
    story = capdrill("explain", out, "none", "resume").stdout
    assert "capdrill run 'mon café/none.yaml' --row resume" in story


def test_a_mistyped_script_is_refused_before_any_work(capdrill, tmp_path):
    file = target_file(tmp_path, "none", [sys.executable, "od_agent.py"])
    done = capdrill("run", file, "--row", "resume", cwd=tmp_path)
    assert done.returncode == 2
    assert "there is no script 'od_agent.py'" in done.stderr


def test_the_cause_of_a_failed_start_is_not_lost(capdrill, tmp_path):
    scripts = {
        "stack-trace": "echo 'Error: Cannot find module x' >&2; seq 9 >&2; exit 1",
        "stdout": "echo 'Cannot find module x'",
    }
    files = [target_file(tmp_path, name, ["sh", "-c", script]) for name, script in scripts.items()]
    capdrill("run", *files, "--row", "images", "-n", 1, cwd=tmp_path)
    found = cells_by_id(tmp_path)
    for name in scripts:
        assert "Cannot find module x" in found[name]["images"]["reason"]
