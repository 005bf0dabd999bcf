"""The examples on the pages about claims, the gate and CI work as they are printed."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from capdrill.inputs.claims import read_claims
from capdrill.results.policy import read_policy

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_table(tmp_path):
    (tmp_path / "table.md").write_text(blocks("claims.md", "text")[0], "utf-8")
    sheets = read_claims([tmp_path])
    assert [(s.surface, s.version, len(s.claims)) for s in sheets] == [
        ("acp", "2.13.0", 4),
        ("cli", None, 2),
    ]


def test_the_policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(blocks("gate.md", "yaml")[0])
    policy = read_policy(tmp_path / "policy.yaml")
    assert policy.targets[1].rows == ("resume", "resume.cwd")
    assert policy.waivers[0].spans("0.71.0")


@pytest.mark.wide
@pytest.mark.parametrize("number", [0, 1], ids=["gate", "drift"])
def test_the_workflows_pass_actionlint(number):
    assert shutil.which("actionlint"), "actionlint must be on PATH; conda-forge has it"
    workflow = blocks("ci.md", "yaml")[number]
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
