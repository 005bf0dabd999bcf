import io
import json
import os
import re
from dataclasses import replace

import pytest
from report_samples import every_cell, plain, saved_hostile_run, saved_run, targets
from samples import saved, target

from capdrill.core.places import DATA
from capdrill.core.untrusted import printable
from capdrill.matrix.file import open_results
from capdrill.matrix.selection import find_result
from capdrill.reports.glance import SCREEN, _in_a_word, glance_lines
from capdrill.reports.show import matrix_lines, target_lines
from capdrill.reports.terminal import echo
from capdrill.truth.records import Cell
from capdrill.truth.results import Results
from capdrill.truth.rows import HEADLINE, ROWS, describe


def shown(*results, **options):
    return plain(matrix_lines(Results.of(results), ["capdrill", "show", "out"], **options))


def test_the_table(snapshot):
    assert shown(*targets()) == snapshot


def test_a_run_of_many_rows_prints_the_headline_and_how_to_see_the_rest():
    text = shown(target(cells=every_cell()))
    assert f"{len(ROWS) - len(HEADLINE)} more rows: capdrill show out --all" in text
    assert "restore.mode" not in text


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


def test_the_committed_matrix_fits_a_screen(capdrill):
    lines = capdrill("show", DATA / "reports").stdout.splitlines()
    assert len(lines) <= SCREEN
    assert max(map(len, lines[:-2])) <= 100
    assert lines[lines.index("") + 2].endswith("chosen permission mode (restore.mode)")
    assert lines[-2].endswith("reports --all")


def test_at_a_glance_nothing_passes_for_a_yes():
    cells = {"resume": ["replay"], "fork_history": ["replay"], "interrupt": None, "images": False}
    cells["steering"] = Cell([], untried=("prompt",))
    many = Results.of(target(f"a{n:02}", cells=cells) for n in range(30))
    lines = plain(glance_lines(many, ["show"])).splitlines()
    assert lines[2].split() == ["a00@1.0.0", "no", "replay", "?", "?", "no", "-", "-", "-"]
    assert lines[-2].startswith("12 more targets")


def test_an_empty_matrix():
    assert "0 targets" in shown()


def test_json_is_a_matrix(capdrill, tmp_path):
    path = saved_run(tmp_path)
    assert json.loads(capdrill("show", tmp_path, "--json").stdout) == json.loads(path.read_text())


def test_platforms_are_told_apart(capdrill, tmp_path):
    linux = target(cells={"images": True})
    saved(tmp_path, linux, target(cells={"images": False}, platform="darwin-arm64"))
    assert "alpha@1.0.0 (darwin-arm64" in shown(*open_results(tmp_path).targets)
    done = capdrill("show", tmp_path, "alpha", "--platform", "darwin-arm64")
    assert done.stdout.splitlines()[-1].split() == ["images", "no"]


def test_all_prints_each_row(capdrill, tmp_path):
    path = saved(tmp_path, target(cells=every_cell()))
    assert set(ROWS) <= set(capdrill("show", path, "--all").stdout.split())


@pytest.mark.parametrize("arguments", [["--all"], ["evil"]])
def test_an_agent_cannot_drive_the_terminal(capdrill, tmp_path, arguments):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = capdrill("show", saved_hostile_run(tmp_path), *arguments, env=ascii_only)
    assert done.returncode == 0
    assert "\\x1b[2J" in done.stdout
    assert printable(done.stdout) == done.stdout


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def on_screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def printed(*results, stream=Screen):
        echo(matrix_lines(Results.of(results), ["capdrill", "show", "out"]), screen := stream())
        return screen.getvalue()

    return printed


def test_colour_adds_nothing_to_the_words(on_screen):
    coloured = on_screen(*targets())
    assert "\x1b[1;31m[over]\x1b[0m" in coloured
    assert re.sub("\x1b\\[[0-9;]+m", "", coloured) == shown(*targets()) + "\n"


def test_colour_follows_the_meaning_and_not_the_word(on_screen):
    assert "\x1b[33munknown\x1b[0m" in on_screen(target(cells={"images": None}))
    notes = ("an unknown FAKE was overclaimed [over]",)
    assert "\x1b" not in on_screen(target(cells={"initial_mode": "unknown"}, notes=notes))


def test_a_pipe_and_no_color_stay_plain(on_screen, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b" not in on_screen(*targets(), stream=io.StringIO)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_screen(*targets())


@pytest.mark.parametrize(
    "words", ["[bold]a[/bold]", "[/nothing]", ":smile:", "[link=x]a", "a\\[b]"]
)
def test_an_agents_words_are_not_markup(on_screen, words):
    cells = {"initial_mode": words, "auto_run": {words: {words: "ran"}}}
    result = target(cells=cells, engine=words, notes=(words,))
    assert on_screen(result).count(words) == 4
    assert plain(target_lines(result)).count(words) == 6


def test_wide_characters_keep_the_columns_in_line():
    grid = {"default": {"cat 日本語.txt": "ran", "cat abcdef.txt": "ran"}}
    lines = plain(target_lines(target(cells={"auto_run": grid}))).splitlines()
    assert lines[-2:] == ["  cat 日本語.txt  ran", "  cat abcdef.txt  ran"]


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


def test_one_screen_counts_a_command_lines_commands_in_its_default_mode():
    target = find_result(open_results(DATA / "reports"), "claude-code/cli")
    grid = {"acceptEdits": {"ls": "ran", "rm": "ran"}, "default": {"ls": "ran", "rm": "blocked"}}
    assert _in_a_word(replace(target, cells={"auto_run": Cell(grid)}), "auto_run") == "1/2"
