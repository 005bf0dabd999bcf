import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from samples import saved, target
from typer.testing import CliRunner

from capdrill.cli.app import COMMANDS, build, main

PUBLISHED = Path(__file__).parents[1] / "reports"


def test_help_lists_every_command(capdrill):
    listed = capdrill("--help").stdout.split()
    assert [name for names in COMMANDS.values() for name in names if name not in listed] == []


def test_a_reader_that_leaves_early_does_not_look_like_a_failed_gate(tmp_path):
    matrix = saved(tmp_path, target(cells={"images": True}))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "capdrill", "gate", matrix]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_every_command_has_its_help(name):
    done = CliRunner().invoke(build(name), [name, "--help"], prog_name="capdrill")
    assert (done.exit_code, f"capdrill {name}" in done.output) == (0, True)


def test_the_help_shows_how_a_target_is_written():
    done = CliRunner().invoke(build("run"), ["run", "--help"], env={"COLUMNS": "200"})
    assert "NAME[/SURFACE][@VERSION][+PROFILE]" in done.output


@pytest.mark.parametrize(("fault", "status"), [(KeyError, 70), (EOFError, 70), (MemoryError, 2)])
def test_a_crash_does_not_look_like_a_failed_gate(fault, status, monkeypatch):
    def crash(_):
        raise fault

    monkeypatch.setattr("capdrill.cli.show.open_results", crash)
    monkeypatch.setattr(sys, "argv", ["capdrill", "show", "out"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # typer sets its own
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == status


def test_a_small_matrix_needs_little_memory(capdrill, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20, 500 * 2**20))

    done = capdrill("gate", saved(tmp_path, target(cells={"images": True})), preexec_fn=limit)
    assert done.returncode == 0, done.stderr


def test_a_full_disk_does_not_look_like_a_failed_gate(tmp_path):
    command = [sys.executable, "-m", "capdrill", "gate", saved(tmp_path, target())]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "capdrill: No space left on device\n")


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "x" * 300], "File name too long"),
        (["run", "~no-such-user/agent.yaml"], "No such file"),
        (["run", "gemini"], "did you mean 'gemini-cli'?"),
        (["run", "codex", "--row", "resume, imagse"], "Did you mean 'images'?"),
        (["show", PUBLISHED, "codx"], "Did you mean 'codex'?"),
    ],
)
def test_a_slip_gets_one_line(capdrill, arguments, cause, tmp_path):
    done = capdrill(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True)


def test_the_published_view_is_that_of_the_published_matrix(capdrill, tmp_path):
    assert capdrill("report", PUBLISHED, "--format=markdown", "--out", f"{tmp_path}/new/").stderr
    assert (tmp_path / "new/report.md").read_text() == (PUBLISHED / "matrix.md").read_text()
