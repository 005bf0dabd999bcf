"""The four main agents, held to what is known of them by other means."""

import pytest
from agentspecs_files import harness_folder
from real_runs import values

from capdrill.matrix.file import load_matrix
from capdrill.truth import load

pytestmark = pytest.mark.real

KNOWN = {
    "claude-code": {
        "resume": ["load", "native", "resume"],
        "fork_history": ["fork", "rebuild", "replay"],
        "steering": ["extension", "prompt"],
        "interrupt.tool": "stopped",
        "exits_on_eof": True,
        "restore.mode": "kept",
        "restore.model": "kept",
    },
    "codex": {
        "resume": ["load", "native", "resume"],
        "steering": ["extension"],
        "second_prompt": "queued",
        "interrupt.tool": "survives",
        "restore.mode": "reset",
        "restore.model": "reset",
    },
    "opencode": {"second_prompt": "injected"},
    "pi": {"resume": ["load", "native"], "second_prompt": "queued"},
}
ALL_OF_THEM = {"interrupt": True, "images": True, "compaction": "own", "vendor_id": ["session_id"]}


@pytest.mark.parametrize("agent", KNOWN)
def test_every_cell_has_a_value(main_run, agent):
    cells = load_matrix(main_run).find(agent).cells
    assert {row: cell.reason for row, cell in cells.items() if cell.has_unknown} == {}


@pytest.mark.parametrize("agent", KNOWN)
def test_the_known_values(main_run, agent):
    found, known = values(main_run, agent), ALL_OF_THEM | KNOWN[agent]
    assert {row: found[row] for row in known} == known


@pytest.mark.parametrize(
    ("agent", "mode", "write"),
    [
        ("claude-code", "default", "asked"),
        ("claude-code", "acceptEdits", "ran"),
        ("codex", "read-only", "blocked"),
        ("codex", "workspace-write", "ran"),
        ("opencode", "build", "ran"),
    ],
)
def test_what_runs_unasked(main_run, agent, mode, write):
    commands = values(main_run, agent)["auto_run"][mode]
    assert (commands["cat notes.txt"], commands["touch touched.txt"]) == ("ran", write)


def test_codexs_reset_mode_is_proved_by_a_write(capdrill, main_run):
    story = " ".join(capdrill("explain", main_run, "codex", "restore.mode").stdout.split())
    assert "In mode read-only: `touch touched.txt`: was stopped" in story
    assert "After the resume: `touch touched.txt`: ran unasked" in story


def test_a_gateway_is_told_what_to_set_again(main_run):
    plan = load(main_run).agent("codex", version="2.13.0").resume_plan()
    assert (plan.set_again, plan.unverified) == (("mode", "model"), ())


def test_the_published_claims_about_opencode_are_wrong(capdrill, main_run):
    done = capdrill("gate", main_run, "--claims", harness_folder())
    assert (done.returncode, "capdrill run opencode@1.19.0" in done.stdout) == (3, True)
    done = capdrill("gate", main_run, "--claims", harness_folder(), "--any-version")
    assert done.returncode == 1
    assert "overclaimed: opencode@1.19.5 auto_run" in done.stdout
    assert "underclaimed: opencode@1.19.5 resume" in done.stdout
