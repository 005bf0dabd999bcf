"""What capdrill prints as a command runs in a shell, for a target file with an awkward path."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from drilling import entries, environment, values, wrapped_fake
from report_samples import every_cell
from samples import saved, target


def in_shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": folder, "env": environment(PATH=path), "capture_output": True, "text": True}
    return subprocess.run(["sh", "-c", command], check=False, **options)


def commands_in(text):
    return re.findall(r"(?m)\bcapdrill (?:run|gate|show|explain|report) .*$", text)


@pytest.fixture(scope="module")
def drilled(tmp_path_factory):
    """The folder in which a run was started, and all that the run printed."""
    top = tmp_path_factory.mktemp("printed")
    wrapped_fake(top / "it's  mine")
    (folder := top / "project").mkdir()
    (folder / "my claims.md").write_text("| Agent | Images |\n|---|---|\n| wrapped | yes |\n")
    given = """"$PWD/../it's  mine/agent.yaml" --claims 'my claims.md' --out='-my out'"""
    done = in_shell(f"capdrill run {given} --row images -n 1", folder)
    assert done.returncode == 0, done.stderr
    return folder, done.stderr + done.stdout


@pytest.mark.sandbox
def test_what_a_run_suggests_runs(drilled):
    folder, printed = drilled
    commands = commands_in(printed)
    assert [command.split()[1] for command in commands] == ["gate", "explain", "report"]
    assert [in_shell(command, folder).returncode for command in commands] == [0, 0, 0]


@pytest.mark.sandbox
def test_every_view_gives_the_command_that_repeats_a_cell(drilled, capdrill):
    folder, _ = drilled
    shutil.copy(folder / "-my out/matrix.json", folder / "without-evidence.json")

    def printed(*words):
        return capdrill(*words, cwd=folder).stdout

    cell = "explain", "./-my out", "wrapped", "images"
    junit = ElementTree.fromstring(printed("report", "./-my out", "--format=junit"))
    views = [
        printed(*cell),
        printed(*cell, "--format=markdown"),
        json.loads(printed("explain", "without-evidence.json", *cell[2:], "--json"))["command"],
        junit.findtext(".//system-out"),
    ]
    (command,) = {commands_in(view)[0] for view in views}
    assert in_shell(command, folder).returncode == 0
    assert entries(folder / "capdrill-out")[0]["id"] == "wrapped"


@pytest.mark.sandbox
def test_the_command_for_a_row_that_was_not_drilled_runs(drilled, capdrill):
    folder, _ = drilled
    refusal = capdrill("explain", "./-my out", "wrapped", "stdout_clean", cwd=folder).stderr
    (command,) = commands_in(refusal)
    assert in_shell(f"{command} --out more", folder).returncode == 0
    assert values(folder / "more") == {"stdout_clean": True}


def test_the_command_for_the_other_rows_runs(capdrill, tmp_path):
    saved(tmp_path / "my run", target(cells=every_cell()))
    (command,) = commands_in(capdrill("show", "my run", cwd=tmp_path).stdout)
    assert "provider_error" in in_shell(command, tmp_path).stdout
