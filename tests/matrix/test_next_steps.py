"""Each command that `gate` and `diff` print runs as printed."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from unittest import mock

import pytest
from drilling import wrapped_fake
from install.npm_registry import BREAK_IMAGES, Registry
from samples import saved, target

from capdrill.claims.claim import Claim, ClaimSheet
from capdrill.matrix.diff import diff
from capdrill.matrix.file import open_results
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import Policy
from capdrill.reports.diff import diff_summary
from capdrill.reports.gate import gate_summary
from capdrill.reports.next_steps import repeat_step
from capdrill.truth.results import Results

OURS = {"id": "ours", "surface": "cli", "run_arguments": ("our  agent.yaml/cli@2.0.0",)}


def commands_in(text):
    return re.findall(r"^ +\w+ +(capdrill .*)", text, re.MULTILINE)


def in_a_shell(command, folder, env=os.environ):
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    options = {"cwd": folder, "env": {**env, "PATH": path}, "capture_output": True, "text": True}
    return subprocess.run(command, shell=True, check=False, **options)


def gate_text(drilled, row, policy=None, **pin):
    sheet = ClaimSheet(drilled.id, "t:1", (Claim(row, True, "t:1"),), drilled.surface, **pin)
    decision = gate(Results.of([drilled]), policy or Policy(), date.today(), sheets=[sheet])
    return "\n".join(gate_summary(decision, Path()).text())


@pytest.fixture
def our_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "our  agent.yaml").write_text("id: ours\nextends: codex")


@pytest.mark.usefixtures("our_file")
def test_a_target_file_is_named_by_its_path():
    old, new = (
        Results.of([target(version=version, cells={"images": works}, **OURS)])
        for version, works in (("1.0.0", True), ("2.0.0", False))
    )
    assert commands_in("\n".join(diff_summary(diff(old, new), Path()).text())) == [
        "capdrill run 'our  agent.yaml/cli@2.0.0' --row images",
        "capdrill bisect 'our  agent.yaml/cli' images --good 1.0.0 --bad 2.0.0",
    ]
    assert commands_in(gate_text(new.targets[0], "images", version="1.5.0")) == [
        "capdrill run 'our  agent.yaml/cli@1.5.0' --row images"
    ]


def test_a_shipped_target_is_offered_without_reading_its_file():
    drilled = target("codex", cells={"images": False})
    with mock.patch("capdrill.targets.catalog.find_setup") as find_setup:
        step = repeat_step(drilled, ["images"], Path())
    assert step.command == "capdrill run codex@1.0.0 --row images"
    find_setup.assert_not_called()


@pytest.mark.parametrize(
    ("drilled", "row", "limit"),
    [
        (target("ours", cells={"images": False}), "images", "unknown target 'ours'"),
        (target(cells={"images": False}, **OURS), "images", "No such file"),
        (target("codex", cells={"images": True}), "restore.upgrade", "drill restore.upgrade"),
        (target("codex", cells={"images": False}, profile="own"), "images", "no profile 'own'"),
    ],
    ids=["file not recorded", "file not here", "row out of reach", "profile not shipped"],
)
def test_what_would_be_refused_is_not_offered(drilled, row, limit):
    text = gate_text(drilled, row, Policy(rows=(row,)))
    assert commands_in(text) == []
    assert limit in " ".join(text.split())


@pytest.mark.wide
def test_the_commands_for_a_target_file_run(capdrill, tmp_path):
    file = wrapped_fake(tmp_path / "it's $HOME", name="drops-images")
    capdrill("run", file, "--row=images", "-n0", "--out=new", cwd=tmp_path)
    shutil.rmtree(tmp_path / "new/evidence")
    (drilled,) = open_results(tmp_path / "new").targets
    cells = {"images": replace(drilled.cells["images"], value=True, claims=())}
    saved(tmp_path / "old", replace(drilled, version="0.1.0", cells=cells))
    (tmp_path / "t.csv").write_text("agent,stdout_clean\nwrapped,yes")
    printed = commands_in(capdrill("diff", "old", "new", cwd=tmp_path).stdout)
    printed += commands_in(capdrill("gate", "new", "--claims=t.csv", cwd=tmp_path).stdout)
    assert len(printed) == 2
    for command in printed:
        done = in_a_shell(command, tmp_path)
        assert done.returncode == 0, done.stderr


@pytest.mark.thorough
def test_bisect_and_track_run_for_a_target_file(capdrill, tmp_path):
    releases = {"1.0.0": "", "1.1.0": BREAK_IMAGES}
    with Registry(tmp_path, releases, {"1.0.0": "2026-01-01", "1.1.0": "2026-01-02"}) as registry:
        here = {"cwd": tmp_path, "env": registry.env}
        for version in releases:
            capdrill(
                "run", f"{registry.target}@{version}", "--row=images", "--out", version, **here
            )
        capdrill("track", registry.target, "--store=a store", "--row=images", **here)
        (tmp_path / "policy.yaml").write_text("rows: [stdout_clean]")
        printed = commands_in(capdrill("diff", *releases, **here).stdout)
        printed += commands_in(capdrill("gate", "a store", "--policy=policy.yaml", **here).stdout)
        assert [command.split()[1] for command in printed] == ["run", "bisect", "track"]
        for command in printed:
            done = in_a_shell(command, tmp_path, registry.env)
            assert done.returncode == 0, done.stderr
