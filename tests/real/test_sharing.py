"""Real agents give the same values whether or not drills share their starts."""

import pytest
from drilling import record
from real_runs import BRIEF, values

pytestmark = pytest.mark.wide

MAIN = ("claude-code", "codex", "opencode", "pi")


def shared_rows(parts, target):
    """Those whose value was read in a sandbox that another drill had used."""
    drills = (drill for part in parts for drill in record(part)["drills"] if drill.get("after"))
    return [row for it in drills if it["target"].split("@")[0] == target for row in it["rows"]]


@pytest.mark.parametrize("target", ["codex", "goose", "claude-code/stream-json"])
def test_what_the_wide_run_shared_is_the_same_alone(capdrill, wide_run, tmp_path, target):
    rows = shared_rows(wide_run.parent.glob("wide-*/"), target)
    assert rows
    capdrill("run", target, "--row", ",".join(rows), "--no-sharing", "--out", tmp_path)
    shared = values(wide_run, target)
    assert values(tmp_path, target) == {row: shared[row] for row in rows if row in shared}


@pytest.mark.skipif(BRIEF, reason="CI is short of time")
@pytest.mark.parametrize("target", MAIN)
def test_every_row_of_a_main_agent_is_the_same_both_ways(capdrill, tmp_path, target):
    shared, alone = tmp_path / "shared", tmp_path / "alone"
    assert capdrill("run", target, "--out", shared).returncode == 0
    assert capdrill("run", target, "--no-sharing", "--out", alone).returncode == 0
    assert (bool(shared_rows([shared], target)), shared_rows([alone], target)) == (True, [])
    assert values(shared, target) == values(alone, target)
