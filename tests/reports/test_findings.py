"""The end of a run: its hazards in words, and the commands to try next."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from samples import target

from capdrill.cli.run_view import program
from capdrill.reports.show import hazard_lines, next_lines
from capdrill.truth.records import Cell
from capdrill.truth.results import Results
from capdrill.truth.rows import flag, ways


def hazards(result, **options):
    return " ".join(" ".join(hazard_lines(Results.of([result]), **options)).split())


def commands(result, folder="out"):
    lines = next_lines(Results.of([result]), Path(folder), ["my venv/capdrill"])
    return [shlex.split(line) for line in lines if line.startswith("    ")]


def test_only_hazardous_values_are_told():
    said = hazards(target(cells={"restore.mode": "reset", "fork.mode": "kept", "images": False}))
    assert said.endswith(
        "knowing - alpha@1.0.0: after a resume, a session has lost its chosen permission mode "
        "(restore.mode)"
    )


def test_a_row_of_the_users_is_told_by_its_question():
    leaks = replace(ways("acme.leaks", "What leaks?", "key", "name"), hazards=("key",))
    rows = {"acme.asks": flag("acme.asks", "Does it ask?", hazard=True), "acme.leaks": leaks}
    said = hazards(target(cells={"acme.asks": False, "acme.leaks": ["key", "name"]}, rows=rows))
    assert 'the answer to "Does it ask?" is no (acme.asks)' in said
    assert 'the answer to "What leaks?" is key (acme.leaks)' in said


@pytest.mark.parametrize(
    ("cells", "left_out", "ending"),
    [
        ({"fork.mode": "kept"}, False, "None was found in the 1 cell that could show one."),
        ({"images": True}, False, "This run observed no cell that could show one."),
        (
            {"fork.mode": Cell(None, "why")},
            False,
            "show one. There may be hazards in 1 unknown cell.",
        ),
        (
            {"fork.mode": "kept"},
            True,
            "There may be hazards in the rows that this run did not drill.",
        ),
    ],
)
def test_what_was_not_seen_is_not_called_safe(cells, left_out, ending):
    assert hazards(target(cells=cells), left_out=left_out).endswith(ending)


@pytest.mark.parametrize(("folder", "typed"), [("it's $HOME", "it's $HOME"), ("-o", "./-o")])
def test_the_commands_are_quoted_and_name_a_hazard(folder, typed):
    explain, report = commands(target(cells={"images": True, "fork.mode": "reset"}), folder)
    assert explain == ["my venv/capdrill", "explain", typed, "alpha@1.0.0", "fork.mode"]
    assert report[1:] == ["report", typed, "--format", "html", "--out", f"{typed}/report.html"]


def test_with_no_cell_there_is_nothing_to_explain():
    assert commands(target(cells={}))[0][1:] == ["show", "out", "--all"]


def test_the_program_is_named_by_its_path_unless_it_is_the_one_on_path(tmp_path, monkeypatch):
    ours, other = tmp_path / "a/capdrill", tmp_path / "b/capdrill"
    for script in (ours, other):
        script.parent.mkdir()
        script.touch(0o755)
    monkeypatch.setattr("sys.argv", [str(ours)])
    for path, name in ((ours.parent, "capdrill"), (other.parent, ours), (tmp_path, ours)):
        monkeypatch.setenv("PATH", str(path))
        assert program() == [str(name)]
