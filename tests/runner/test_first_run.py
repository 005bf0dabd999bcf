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
from drilling import RUN, environment
from samples import target

from capdrill.cli.run_view import RunView
from capdrill.core.errors import Inconclusive
from capdrill.core.threads import map_at_once
from capdrill.drill.suite import load_suite
from capdrill.matrix.matrix import Matrix
from capdrill.runner.admission import Admission, admitted
from capdrill.runner.early import EarlyTables, is_long, rushed
from capdrill.runner.job import Options, Task, tasks_for
from capdrill.runner.order import in_order
from capdrill.runner.outcome import unknown_outcome
from capdrill.runner.progress import TimeLeft
from capdrill.targets.catalog import find_setup
from capdrill.truth.table import ROWS

SUITE = load_suite()
HEADLINE, OTHER = Task("a", "images", ["images"]), Task("a", "hooks", ["hooks"])


def tasks_of(*targets):
    tasks = tasks_for(find_setup("fake:honest"), Options(), SUITE)
    return [replace(task, target=name) for name in targets for task in tasks]


@pytest.mark.parametrize("installing", [(), ("a",)])
def test_every_headline_drill_is_dealt_before_the_others(installing):
    tasks = tasks_of("a", "b")
    order = in_order(tasks, SUITE, installing)
    assert sorted(task.key for task in order) == sorted(task.key for task in tasks)
    kinds = [task.is_headline for task in order]
    assert kinds == sorted(kinds, reverse=True)
    assert order[0].key == ("b" if installing else "a", "auto-run", 1)


def test_a_first_run_deals_nothing_before_the_quick_headline_drills():
    order = in_order(rushed(tasks_of("a", "b")), SUITE, ("a",))
    assert [task.stage for task in order] == sorted(task.stage for task in order)
    assert {task.drill for task in order if task.stage == 1} == {"auto-run"}
    assert order[0].target == "b"


@pytest.mark.parametrize(
    ("has_rush", "backwards", "tables"),
    [(True, False, [False, True]), (False, False, [True]), (True, True, [])],
)
def test_each_early_table_comes_once(has_rush, backwards, tables):
    """A table is True if it has auto_run. None is due once the run is over."""
    planned = tasks_of("a")
    early = EarlyTables(planned, has_rush)
    left = sorted(rushed(planned), key=lambda task: task.stage, reverse=backwards)
    shown = [table for done in range(len(left) + 1) for table in early.due(left[done:])]
    assert ["auto-run" in {task.drill for task in table} for table in shown] == tables


def test_a_run_of_few_rows_has_no_early_table():
    assert is_long(tasks_of("a"))
    assert not is_long([task for task in tasks_of(*"abc") if task.is_headline])


def test_the_time_left_follows_the_drills_that_have_ended():
    names = ("swap-back", "images", "auto-run", "fork")
    swap, images, *rest = tasks = [Task("a", name, ()) for name in names]
    left = TimeLeft(tasks, SUITE, workers=2)
    left.note(unknown_outcome(images, "it never began"))
    assert str(left) == ""
    seconds = 60 * 2 * SUITE["swap-back"].cost
    left.note(replace(unknown_outcome(swap, ""), figures={"seconds": seconds}))
    assert str(left) == f"about {sum(SUITE[task.drill].cost for task in rest):.0f} min left"


def begins(folder, task):
    """An event that is set once the task is admitted."""
    event = threading.Event()

    def ask():
        with admitted(str(folder), task):
            event.set()

    threading.Thread(target=ask, daemon=True).start()
    return event


def test_a_drill_waits_for_its_own_install_only(tmp_path):
    admission = Admission(tmp_path)
    admission.close("a")
    waiting = begins(tmp_path, HEADLINE)
    assert begins(tmp_path, replace(HEADLINE, target="b")).wait(30)
    assert not waiting.wait(0.2)
    admission.open("a")
    assert waiting.wait(30)

    admission.open("a", "no disk")
    with pytest.raises(Inconclusive, match="no disk"), admitted(str(tmp_path), HEADLINE):
        pass


def test_other_drills_leave_the_headline_its_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("capdrill.runner.admission.cores", lambda: 2)
    with admitted(str(tmp_path), HEADLINE), admitted(str(tmp_path), OTHER):
        third = begins(tmp_path, OTHER)
        assert begins(tmp_path, HEADLINE).wait(30)
        assert not third.wait(0.2)
    assert third.wait(30)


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
    view.headline(Matrix.of([target(cells=headline)]), True)
    view.matrix(Matrix.of([target(cells=others | {"images": images})]), Path("out"))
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
