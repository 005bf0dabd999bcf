"""The GitHub Action, and the workflows that docs/ci.md builds on it."""

import re
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
import yaml
from action_runner import ACTION, run_action
from doc_examples import examples
from install.npm_registry import Registry

from capdrill.core.places import DATA
from capdrill.sandbox.cache import cache_dir

WORKFLOWS = examples("ci.md", "yaml")
HOSTILE = "a $(touch owned) `touch owned` \"'*.yaml"


@pytest.fixture
def action(tmp_path):
    """With this capdrill in place of the one that it would install, as in a job's second use."""
    tools = tmp_path / "temp/capdrill-tools"
    (tools / "bin").mkdir(parents=True)
    (tools / "source").write_text(str(DATA))
    (tools / "bin/capdrill").symlink_to(Path(sys.executable).with_name("capdrill"))

    def action(env=None, **inputs):
        inputs = {name.replace("_", "-"): str(value) for name, value in inputs.items()}
        env = env or {"CAPDRILL_CACHE": str(cache_dir())}
        return run_action(tmp_path, tmp_path / "temp", {"cache": "false"} | inputs, env)

    return action


def test_inputs_reach_the_shell_only_through_the_environment():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_manual_has_every_input_and_output():
    names = re.findall(r"^\| (`.*?) \|", (DATA / "docs/ci.md").read_text(), re.MULTILINE)
    assert {*re.findall(r"[\w-]+", " ".join(names))} == {*ACTION["inputs"], *ACTION["outputs"]}


def test_the_workflows_need_nothing_that_a_fork_lacks():
    assert not re.search(r"\b(vars|secrets)\.", "".join(WORKFLOWS))


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"command": "track"}, "needs the input store"),
        ({"every": "maybe", "command": "track", "store": "s"}, "takes true or false"),
        ({"store": "s", "rows": "images"}, "drills nothing in a store"),
        ({"command": HOSTILE}, "takes gate or track"),
    ],
)
def test_a_wrong_input_is_refused(action, inputs, said):
    ran = action(**inputs)
    assert said in ran.log
    assert ran.code == 2
    assert ran.outputs["result"] == "error"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_an_install_that_fails_still_gives_a_result(action, tmp_path):
    (tmp_path / "temp/capdrill-tools/source").unlink()
    script(tmp_path / "broken", "exit 1")
    ran = run_action(tmp_path, tmp_path / "temp", {}, python=tmp_path / "broken")
    assert "could not be installed" in ran.log
    assert ran.outputs["result"] == "error"


def test_a_sudo_that_wants_a_password_does_not_end_the_action(tmp_path):
    programs = {"id": "echo 1000", "sysctl": "echo 1", "apt-get": "", "sudo": "exit 1"}
    for name, text in programs.items():
        script(tmp_path / name, text)
    step = [shutil.which("bash"), DATA / "action.sh", "isolation"]
    done = subprocess.run(step, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 0
    assert "User namespaces could not be allowed" in done.stdout


@pytest.mark.parametrize("zone", ["EAST-24", "WEST+24"])
def test_the_changes_of_today_are_those_of_the_day_in_utc(action, tmp_path, zone):
    script(tmp_path / "temp/capdrill-tools/bin/capdrill", 'echo "$@"')
    before = datetime.now(UTC).date()
    ran = action({"TZ": zone}, command="track", store="s", targets="codex")
    (day,) = re.findall(r"--since=(\S+)", ran.summary)
    assert before <= date.fromisoformat(day) <= datetime.now(UTC).date()


@pytest.mark.parametrize("inputs", [{}, {"command": "track", "store": "s"}], ids=["gate", "track"])
def test_the_gateway_is_both_drilled_and_reported_on(action, tmp_path, inputs):
    script(tmp_path / "temp/capdrill-tools/bin/capdrill", 'printf "[%s]" "$@"')
    ran = action(targets="codex", through=HOSTILE, **inputs)
    assert ran.log.count(f"[--through={HOSTILE}]") == 2


@pytest.mark.wide
def test_it_gates_what_it_drills(action, tmp_path):
    (tmp_path / HOSTILE).write_text("require: [images]")
    ran = action(targets="fake:drops-images", rows="images", policy=HOSTILE, allow_fakes="true")
    assert (ran.code, ran.outputs["exit-code"], ran.outputs["result"]) == (1, "1", "fail"), ran.log
    assert ran.summary.startswith("## FAIL")
    assert ran.summary == Path(ran.outputs["report"]).read_text()
    assert not (tmp_path / "owned").exists()


@pytest.mark.wide
def test_it_tracks_and_then_gates_the_store(action, tmp_path):
    (tmp_path / "policy.yaml").write_text("require: [images]")
    rules = {"store": "a store", "policy": "policy.yaml", "allow_fakes": "true"}
    with Registry(tmp_path, {"1.0.0": ""}, {"1.0.0": "2026-01-01"}) as registry:
        asked = {"command": "track", "targets": registry.target, "rows": "images", "cache": "true"}
        ran = action(registry.settings, **asked, **rules)
    assert (ran.code, ran.outputs["changed"]) == (0, "true"), ran.log
    assert "**pin:** `wrapped@1.0.0`" in ran.summary
    assert ran.steps["capdrill"]["installs"]
    assert action(**rules).outputs["result"] == "pass"


@pytest.mark.wide
def test_actionlint_passes_the_workflows_and_the_action(tmp_path):
    assert shutil.which("actionlint"), "actionlint must be on PATH; conda-forge has it"
    # Of a local action it checks only the inputs and outputs, so its steps make a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: each["value"] for name, each in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    own = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    for folder in (".git", ".github/workflows", "vendor/capdrill"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(DATA / "action.yml", tmp_path / "vendor/capdrill")
    misspelt = WORKFLOWS[0].replace("baseline:", "base-line:")
    for name, text in {"misspelt": misspelt, "own": own, **dict(enumerate(WORKFLOWS))}.items():
        (tmp_path / f".github/workflows/{name}.yml").write_text(text)
    done = subprocess.run(["actionlint", "-oneline"], cwd=tmp_path, capture_output=True, text=True)
    assert ['"base-line"' in line for line in done.stdout.splitlines()] == [True], done.stdout
