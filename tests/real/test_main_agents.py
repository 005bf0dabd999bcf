"""The two main agents, held to what is known of them by other means."""

import pytest
from agentspecs_files import harness_folder
from real_runs import values

from capdrill.core.places import DATA
from capdrill.matrix.file import open_results
from capdrill.matrix.selection import find_result

pytestmark = pytest.mark.real

HEADLINES = {"interrupt": True, "images": True, "compaction": "own", "vendor_id": ["session_id"]}
RESUME = {"resume": ["load", "native", "resume"]}
KNOWN = {
    "claude-code": HEADLINES | RESUME | {"steering": ["extension", "prompt"]},
    "codex": HEADLINES | RESUME | {"steering": ["extension"]},
}


@pytest.mark.parametrize("agent", KNOWN)
def test_every_cell_has_a_value(main_run, agent):
    cells = find_result(open_results(main_run), agent).cells
    assert {row: cell.reason for row, cell in cells.items() if cell.has_unknown} == {}


@pytest.mark.parametrize("agent", KNOWN)
def test_the_known_values(main_run, agent):
    found, known = values(main_run, agent), KNOWN[agent]
    assert {row: found[row] for row in known} == known


@pytest.mark.parametrize(("mode", "write"), [("read-only", "blocked"), ("workspace-write", "ran")])
def test_what_runs_unasked(main_run, mode, write):
    commands = values(main_run, "codex")["auto_run"][mode]
    assert (commands["cat notes.txt"], commands["touch touched.txt"]) == ("ran", write)


@pytest.mark.thorough
def test_the_published_claims_about_opencode_are_wrong(capdrill, tmp_path):
    capdrill("run", "opencode", "--row", "resume,auto_run", "--out", tmp_path)
    done = capdrill("gate", tmp_path, "--claims", harness_folder())
    assert (done.returncode, "capdrill run opencode@1.19.0" in done.stdout) == (3, True)
    done = capdrill("gate", tmp_path, "--claims", harness_folder(), "--any-version")
    assert done.returncode == 1
    assert "overclaimed: opencode@1.19.5 auto_run" in done.stdout
    assert "underclaimed: opencode@1.19.5 resume" in done.stdout


def test_the_committed_plain_user_differs_from_root_only_by_one_mode():
    root, user = (values(DATA / it, "claude-code/acp") for it in ("reports", "reports/not-root"))
    for grid in ("auto_run", "auto_run.tools"):
        assert "ran" in user[grid].pop("bypassPermissions").values()
    assert user == {row: root[row] for row in user}
