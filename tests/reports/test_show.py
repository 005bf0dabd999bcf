import json
import os
import sys

import pexpect
import pytest
from report_samples import every_cell, plain, saved_hostile_run, saved_run, targets
from samples import saved, target

from capdrill.core.untrusted import printable
from capdrill.matrix.file import load_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.reports.show import matrix_lines, target_lines
from capdrill.truth.records import Cell
from capdrill.truth.rows import ROWS, describe


def shown(*results, **options):
    return plain(matrix_lines(Matrix.of(results), ["capdrill", "show", "out"], **options))


def test_the_table(snapshot):
    assert shown(*targets()) == snapshot


def test_every_row(snapshot):
    assert shown(targets()[0], every_row=True) == snapshot


@pytest.mark.parametrize("which", [0, 1])
def test_one_target(which, snapshot):
    assert plain(target_lines(targets()[which])) == snapshot


def test_the_widest_values_fit_whole():
    setup = {"surface": "acp2", "profile": "ask-first", "terms": "Long terms. " * 20}
    results = [target("claude-code", f"0.1{n:02}.0", every_cell(), **setup) for n in range(25)]
    text = shown(*results, every_row=True)
    assert max(map(len, text.splitlines())) <= 100
    words = text.replace(",", "").split()
    for word in ("native", "stop_result", "other_directory"):
        assert words.count(word) == 25
    assert words.count("bypassPermissions") == 2 * 25
    assert all(result.label in words for result in results)


@pytest.mark.parametrize(
    ("other", "shown_as"), [("#agent", "…#plan"), ("/v2#plan", "x.test/m#plan")]
)
def test_a_mode_that_is_a_url_is_shortened_if_it_stays_distinct(other, shown_as):
    grid = {f"https://x.test/m{end}": {"ls": "ran"} for end in ("#plan", other)}
    assert f"{shown_as} 1/1" in shown(target(cells={"auto_run": grid}))


def test_a_value_wider_than_the_table_goes_on_below():
    grid = {"Z" * 150: {"Q" * 150: "ran"}} | {f"mode-number-{n}": {"ls": "asked"} for n in range(9)}
    result = target(cells=every_cell() | {"auto_run": grid})
    table, detail = shown(result), plain(target_lines(result))
    assert max(map(len, f"{table}\n{detail}".splitlines())) <= 100
    assert table.count("Z") == 150
    assert detail.count("Q") % 150 == 0
    assert all(detail.count(f"mode-number-{n}") == 2 for n in range(9))


@pytest.mark.parametrize("others", [{}, {"resume": ["load"]}])
def test_a_run_of_chosen_rows_prints_them(others):
    text = shown(target(cells={"restore.mode": "reset"} | others))
    assert ["restore.mode", "reset"] in [line.split() for line in text.splitlines()]


def test_rows_outside_the_table_are_still_listed_when_unknown():
    text = shown(target(cells=every_cell() | {"restore.mode": Cell(None, "no second mode")}))
    assert "alpha@1.0.0: restore.mode\n    no second mode" in text


def test_an_empty_matrix():
    assert "0 targets" in shown()


def test_json_is_a_matrix(capdrill, tmp_path):
    path = saved_run(tmp_path)
    assert json.loads(capdrill("show", tmp_path, "--json").stdout) == json.loads(path.read_text())


def test_platforms_are_told_apart(capdrill, tmp_path):
    linux = target(cells={"images": True})
    saved(tmp_path, linux, target(cells={"images": False}, platform="darwin-arm64"))
    assert "alpha@1.0.0 (darwin-arm64" in shown(*load_matrix(tmp_path).targets)
    done = capdrill("show", tmp_path, "alpha", "--platform", "darwin-arm64")
    assert done.stdout.splitlines()[-1].split() == ["images", "no"]


def test_all_prints_each_row(capdrill, tmp_path):
    assert set(ROWS) <= set(capdrill("show", saved_run(tmp_path), "--all").stdout.split())


@pytest.mark.parametrize("arguments", [["--all"], ["evil"]])
def test_an_agent_cannot_drive_the_terminal(capdrill, tmp_path, arguments):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = capdrill("show", saved_hostile_run(tmp_path), *arguments, env=ascii_only)
    assert done.returncode == 0
    assert "\\x1b[2J" in done.stdout
    assert printable(done.stdout) == done.stdout


def test_colour_adds_nothing_to_the_words(tmp_path):
    saved_run(tmp_path / "out")
    command = ["-m", "capdrill", "show", "out"]
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with pexpect.spawn(sys.executable, command, cwd=tmp_path, env=env, encoding="utf-8") as screen:
        coloured = screen.read()
    assert "\x1b[1;31m[over]" in coloured
    for code in ("1;31", "36", "33", "0"):
        coloured = coloured.replace(f"\x1b[{code}m", "")
    assert coloured.splitlines() == shown(*targets()).splitlines()


@pytest.mark.parametrize(
    ("outcomes", "text"),
    [
        (["ran", "asked", "blocked"], "yolo 1/3"),
        (["ran", "asked", None], "yolo 1 to 2/3"),
        ([None, None, None], "yolo unknown"),
    ],
)
def test_a_command_without_an_outcome_is_not_counted_as_stopped(outcomes, text):
    assert describe({"yolo": dict(zip(["ls", "rm", "cat"], outcomes, strict=True))}) == text
