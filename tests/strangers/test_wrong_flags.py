"""A flag that is mistyped, or that this version calls otherwise, says nothing about the agent."""

import json
import sys
from pathlib import Path

import pytest
from drilling import cells

ROWS = "resume,vendor_id,fork_history,images,resume.unknown_id,resume.latest_no_match"
RIGHT = {"resume": "--session=${id}", "fork": "--session=${id} --branch"}


@pytest.fixture
def drill(capdrill, tmp_path):
    def drill(quirk="none", **flags):
        script = str(Path(__file__).with_name("odd_cli.py"))
        cli = {
            "command": [sys.executable, script, "${session}", "${options}", "${prompt}"],
            "session_id": {"pattern": r"session=(\S+)"},
            "latest": "--continue",
            "image": "--image=${image}",
            **RIGHT | flags,
        }
        env = {"QUIRK": quirk, "OPENAI_BASE_URL": "${model_url}/v1"}
        target = {"id": "odd", "cli": cli, "env": env}
        (tmp_path / "odd.yaml").write_text(json.dumps(target))
        capdrill("run", "odd.yaml", "--row", ROWS, "-n", 1, cwd=tmp_path)
        return cells(tmp_path / "capdrill-out")

    return drill


@pytest.mark.wide
def test_the_rows_whose_flags_it_takes_have_a_value(drill):
    assert {row: cell["value"] for row, cell in drill().items()} == {
        "resume": ["native"],
        "vendor_id": ["session_id"],
        "fork_history": ["fork", "rebuild", "replay"],
        "resume.unknown_id": "error",
        "images": None,
        "resume.latest_no_match": None,
    }


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [("none", "unrecognized arguments: --resume"), ("helps-and-succeeds", "printed its help")],
)
@pytest.mark.wide
def test_a_wrong_resume_flag_gives_no_value(drill, quirk, cause):
    found = drill(quirk, resume="--resume=${id}")
    assert {cell["value"] for cell in found.values()} == {None}
    assert cause in found["resume"]["reason"]


@pytest.mark.wide
def test_a_wrong_fork_flag_leaves_that_way_untried(drill):
    fork = drill(fork="--session=${id} --fork")["fork_history"]
    assert (fork["value"], fork["untried"]) == (["rebuild", "replay"], ["fork"])
