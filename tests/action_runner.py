"""Runs the shell steps of action.yml as GitHub's runner does. It skips the `uses` steps."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from capdrill.core.places import DATA

ACTION = yaml.safe_load((DATA / "action.yml").read_text())


@dataclass
class Ran:
    code: int
    outputs: dict
    summary: str
    log: str
    # Each step's own outputs.
    steps: dict


def run_action(workspace, temp, inputs, env=(), python=sys.executable):
    """The step that needs root is skipped too, and has a test of its own."""
    assert inputs.keys() <= ACTION["inputs"].keys()
    given = {name: it.get("default", "") for name, it in ACTION["inputs"].items()} | inputs
    known = {f"inputs.{name}": value for name, value in given.items()}
    known |= {"github.action_path": str(DATA), "steps.python.outputs.python-path": str(python)}

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: known.get(found[1], ""), text)

    files, steps, log = Path(tempfile.mkdtemp(dir=temp)), {}, ""
    (files / "summary").touch()
    for step in ACTION["runs"]["steps"]:
        if "uses" in step or step["id"] == "isolation":
            continue
        (written := files / step["id"]).touch()
        own = {"GITHUB_OUTPUT": written, "GITHUB_STEP_SUMMARY": files / "summary"}
        own |= {name: filled(value) for name, value in step["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=workspace,
            env=os.environ | dict(env) | own | {"RUNNER_TEMP": temp},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        log += done.stdout
        steps[step["id"]] = dict(line.split("=", 1) for line in written.read_text().splitlines())
        known |= {f"steps.{step['id']}.outputs.{k}": v for k, v in steps[step["id"]].items()}
        if done.returncode and not step.get("continue-on-error"):
            break
    outputs = {name: filled(it["value"]) for name, it in ACTION["outputs"].items()}
    return Ran(done.returncode, outputs, (files / "summary").read_text(), log, steps)
