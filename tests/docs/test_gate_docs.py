"""The examples on the pages about claims, the gate and CI work as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from doc_examples import examples

from capdrill.claims.files import read_claims
from capdrill.claims.naming import Naming
from capdrill.core.places import DATA
from capdrill.matrix.policy import read_policy


def test_the_table(tmp_path):
    (tmp_path / "table.md").write_text(examples("claims.md", "text")[0], "utf-8")
    sheets = read_claims([tmp_path])
    assert [(s.surface, s.version, len(s.claims)) for s in sheets] == [
        ("acp", "0.101.0", 4),
        ("cli", None, 4),
        ("acp", None, 1),
        ("rpc", None, 1),
    ]


def test_the_policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(examples("gate.md", "yaml")[0])
    policy = read_policy(tmp_path / "policy.yaml")
    assert policy.targets[1].rows == ("resume", "resume.cwd")
    assert policy.waivers[0].spans("0.71.0")
    assert policy.naming.column("Clone").way == "fork"


def test_the_titles_in_the_table_of_columns():
    section = (
        (DATA / "docs/claims.md").read_text("utf-8").partition("### Columns")[2].partition("###")[0]
    )
    listed = re.findall(r"^\| ([^|]+) \| `(\w+)` \|", section, re.MULTILINE)
    assert len(listed) == 18
    for titles, row in listed:
        assert {Naming().column(title).row for title in re.split("[,;] ", titles)} == {row}


def test_the_workflows_need_nothing_that_a_fork_lacks():
    assert not re.search(r"\b(vars|secrets)\.", "".join(examples("ci.md", "yaml")))


@pytest.mark.wide
def test_the_gate_workflow_drills_the_version_that_the_claims_pin(tmp_path):
    """Both steps as printed, on a real agent in a version that its target file does not pin."""
    steps = yaml.safe_load(examples("ci.md", "yaml")[0])["jobs"]["gate"]["steps"]
    drill, gate = (step["run"] for step in steps if step.get("name") in ("Drill", "Gate"))
    for folder in ("specs/harnesses", "capdrill"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "specs/harnesses/t.md").write_text(
        "|Agent|Version|Cancel|\n|-|-|-|\n|Pi|0.0.24|✅|"
    )
    (tmp_path / "capdrill/policy.yaml").write_text("format_version: 1")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    script = [drill.replace("--out", "--row interrupt --out"), "cp out/matrix.json capdrill", gate]
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(script)], cwd=tmp_path, env=env, check=True
    )
    assert (tmp_path / "summary.md").read_text().startswith("## PASS: judged 1 of your 1 claim.")


@pytest.mark.wide
@pytest.mark.parametrize("number", [0, 1], ids=["gate", "drift"])
def test_the_workflows_pass_actionlint(number):
    assert shutil.which("actionlint"), "actionlint must be on PATH; conda-forge has it"
    workflow = examples("ci.md", "yaml")[number]
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
