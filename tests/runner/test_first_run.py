"""The headline comes first, and is shown while the other rows are drilled."""

import json
import shlex
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pexpect
import pytest
from drilling import RUN, entries, environment
from install.npm_registry import Registry
from samples import target

from capdrill.cli.run_view import RunView
from capdrill.core.threads import map_at_once
from capdrill.drill.suite import load_suite
from capdrill.runner.job import RunOptions, Task
from capdrill.runner.outcome import unknown_outcome
from capdrill.runner.progress import TimeLeft
from capdrill.truth.results import Results
from capdrill.truth.rows import HEADLINE, ROWS

SUITE = load_suite()


def test_a_run_of_few_rows_has_no_early_table():
    view = RunView(as_json=False)
    assert view.wants_headline(len(SUITE.rows))
    assert not view.wants_headline(len(HEADLINE))


def test_the_time_left_follows_the_drills_that_have_ended():
    names = ("swap-back", "images", "auto-run", "fork")
    swap, images, *rest = tasks = [Task("a", name, ()) for name in names]
    left = TimeLeft(tasks, SUITE, workers=2)
    left.note(unknown_outcome(images, "it never began", RunOptions()))
    assert str(left) == ""
    seconds = 60 * 2 * SUITE["swap-back"].cost
    left.note(replace(unknown_outcome(swap, "", RunOptions()), figures={"seconds": seconds}))
    assert str(left) == f"about {sum(SUITE[task.drill].cost for task in rest):.0f} min left"


def test_look_ups_overlap_and_keep_their_order():
    both = threading.Barrier(2, timeout=30)
    assert map_at_once(lambda word: both.wait() < 2 and word * 2, "ab", 2) == ["aa", "bb"]
    with pytest.raises(ValueError, match="'x'"):
        map_at_once(int, "1xy", 2)


def viewed(capsys, monkeypatch, *, terminal, as_json=False, images=True):
    """What stdout and stderr get. The early table has images, and the final one may differ."""
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    others = {name: True for name, row in ROWS.items() if row.shape == "flag"}
    others |= {name: row.words[0] for name, row in ROWS.items() if row.shape == "choice"}
    headline = {name: others[name] for name in ("interrupt", "images", "compaction")}
    view = RunView(as_json)
    view.headline(Results.of([target(cells=headline)]), True)
    view.matrix(Results.of([target(cells=others | {"images": images})]), Path("out"))
    return capsys.readouterr()


@pytest.mark.parametrize(
    ("case", "tables"),
    [
        ({"terminal": True}, (1, 0)),
        ({"terminal": True, "images": False}, (2, 0)),
        ({"terminal": False}, (1, 1)),
    ],
)
def test_where_the_tables_go(case, tables, capsys, monkeypatch):
    out, err = viewed(capsys, monkeypatch, **case)
    assert (out.count("=" * 100), err.count("=" * 100)) == tables
    assert "more rows" in out


def test_json_stays_pure_on_a_terminal(capsys, monkeypatch):
    out, _ = viewed(capsys, monkeypatch, terminal=True, as_json=True)
    assert json.loads(out)["targets"][0]["id"] == "alpha"


@pytest.mark.wide
def test_a_run_on_a_terminal(tmp_path):
    rows = (
        "images,images.with_uri,interrupt,interrupt.ending,usage,events,hooks,hooks.deny,"
        "initial_mode,stdout_clean,exits_on_eof,leaves_processes,model_choice,provider_error,"
        "instructions,resources,prompt.intact"
    )
    arguments = [*RUN[1:], "fake:honest", "--row", rows, "-n", "2", "--out", "my out"]
    env = environment(TERM="xterm", NO_COLOR=1)
    run = pexpect.spawn(RUN[0], arguments, cwd=tmp_path, env=env, encoding="utf-8", timeout=120)
    before, _, after = run.read().partition("=" * 100)
    assert "The headline rows are in" in before
    assert " s left" in after
    assert "=" * 100 not in after
    assert "rows that this run did not drill" in after
    for command in after.splitlines()[-3::2]:
        subprocess.run(shlex.split(command), cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "my out/report.html").exists()


@pytest.mark.wide
@pytest.mark.parametrize("workers", [1, 2])
def test_drills_go_on_beside_an_install_that_works_and_one_that_fails(capdrill, tmp_path, workers):
    with Registry(tmp_path, {"1.0.0": "", "1.1.0": None}) as registry:
        targets = ["fake:honest", f"{registry.target}@1.0.0", f"{registry.target}@1.1.0"]
        options = ["--row", "images,hooks", "-n", workers, "--out", tmp_path / "out"]
        done = capdrill("run", *targets, *options, env=registry.env)
    honest, installed, broken = (entry["cells"]["images"] for entry in entries(tmp_path / "out"))
    assert done.returncode == 3, done.stderr
    assert honest["value"] is True
    assert installed["value"] is True
    assert broken["value"] is None
    assert "install" in broken["reason"]
