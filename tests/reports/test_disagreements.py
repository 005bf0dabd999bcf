import json

import pytest
from samples import saved, target

from capdrill.reports.findings import disagreements
from capdrill.truth.records import Cell


def test_show_explain_and_the_reports_put_the_surfaces_side_by_side(capdrill, tmp_path):
    path = saved(
        tmp_path,
        target(engine="<core> 0.9", cells={"restore.mode": "reset", "images": True}),
        target(version="2.0", surface="app-server", cells={"restore.mode": "kept", "images": True}),
    )
    for command in (
        ["show", path],
        ["show", path, "alpha"],
        ["explain", path, "alpha", "restore.mode"],
    ):
        lines = [" ".join(line.split()) for line in capdrill(*command).stdout.splitlines()]
        at = lines.index("Where surfaces disagree")
        assert lines[at + 1 : at + 4] == [
            "alpha restore.mode",
            "reset acp (<core> 0.9)",
            "kept app-server (alpha 2.0)",
        ]
    assert "disagree" not in capdrill("explain", path, "alpha", "images").stdout
    told = json.loads(capdrill("explain", path, "alpha", "restore.mode", "--json").stdout)
    assert [(side["surface"], side["value"]) for side in told["surfaces"]] == [
        ("acp", "reset"),
        ("app-server", "kept"),
    ]
    capdrill("report", path, "--format", "html", "--out", page := tmp_path / "page.html")
    assert "acp: <b>reset</b></a><small>&lt;core&gt; 0.9</small>" in page.read_text()


def grid(mode, outcome):
    return {mode: {"ls": outcome}}


@pytest.mark.parametrize(
    ("row", "over_acp", "headless", "differ"),
    [
        ("images", True, False, True),
        ("images", True, None, False),
        ("resume", ["load"], ["native"], False),
        ("resume", [], ["native"], True),
        ("resume", Cell([], untried=("native",)), ["native"], False),
        ("fork_history", ["fork", "replay"], ["replay"], True),
        ("fork_history", ["fork", "replay"], Cell(["replay"], untried=("fork",)), False),
        ("initial_mode", "ask", "default", False),
        ("auto_run", grid("plan", "asked"), grid("plan", "blocked"), False),
        ("auto_run", grid("plan", "asked"), grid("plan", "ran"), True),
        ("auto_run", grid("default", "asked"), grid("default", "ran"), False),
    ],
)
def test_only_a_difference_in_conduct_is_a_disagreement(row, over_acp, headless, differ):
    both = target(cells={row: over_acp}), target(surface="cli", cells={row: headless})
    assert bool(disagreements(both)) is differ


@pytest.mark.parametrize(
    "other",
    [{"profile": "strict"}, {"platform": "darwin-arm64"}, {"id": "beta"}, {"version": "0.1"}],
)
def test_another_setup_or_an_older_version_is_no_other_side(other):
    agreeing = [target(surface=name, cells={"images": True}) for name in ("acp", "cli")]
    assert disagreements([*agreeing, target(surface="cli", cells={"images": False}, **other)]) == []
