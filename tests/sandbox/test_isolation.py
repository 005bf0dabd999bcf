"""No real home, inherited key or outside listener is reachable, and nothing outlives the run."""

import json
import os
import subprocess
import sys

import pytest
from drilling import RUN, cells, entries, wait_for

from capdrill.core.places import DATA

ROOT = {"root"} if os.geteuid() == 0 else set()


@pytest.fixture(params=["root", "plain user"])
def user(request):
    """The prefix that makes a command this user's, and what the probe then says about root."""
    wants_root = request.param == "root"
    if wants_root == bool(ROOT):
        return [], ROOT
    number = 0 if wants_root else 1000
    return ["unshare", f"--map-user={number}", f"--map-group={number}"], {"root"} - ROOT


def run(command, probe):
    return subprocess.run(command, env=probe.env, cwd=DATA, capture_output=True, text=True)


def test_control_the_probe_gets_at_everything_without_capdrill(probe):
    said = run([probe.script], probe).stderr
    wait_for(probe.children)
    assert probe.reached(said) == {"file", "variable", "listener", "child"} | ROOT


def test_under_capdrill_run(probe, user, tmp_path):
    prefix, root = user
    done = run([*prefix, *RUN, probe.target, "--row", "images", "--out", tmp_path / "o"], probe)
    assert done.returncode == 3, done.stderr
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) == root
    (entry,) = entries(tmp_path / "o")
    assert (entry["isolation"], entry["root"]) == ("namespace", bool(root))
    assert list(probe.tmp.iterdir()) == []


def test_under_bare_pytest(probe, user):
    prefix, root = user
    probe.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest_ = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    done = run([*prefix, *pytest_, "drills", "-k", "swap_back", f"--target={probe.target}"], probe)
    assert done.returncode == 1, done.stdout
    assert probe.reached(done.stdout) == root
    assert list(probe.tmp.iterdir()) == []


def test_the_weaker_level_says_and_records_what_it_does_not_protect(probe, tmp_path):
    options = ["--row", "images", "--isolation", "process", "--out", tmp_path / "o"]
    done = run([*RUN, probe.target, *options], probe)
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) == {"file", "listener"} | ROOT
    assert "can read and write your files" in done.stderr
    assert entries(tmp_path / "o")[0]["isolation"] == "process"


def test_a_machine_without_namespaces(probe, tmp_path, capdrill):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: not allowed here' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    env = probe.env | {"PATH": f"{tmp_path}:/usr/bin:/bin", "DOCKER_HOST": f"unix://{tmp_path}/no"}
    done = capdrill("run", "fake:honest", "--isolation=namespace", "--out", tmp_path / "o", env=env)
    assert (done.returncode, "not allowed here" in done.stderr) == (2, True)

    found = json.loads(capdrill("doctor", "--json", env=env).stdout)
    assert found["isolation"] == "process"
    assert "not allowed here" in found["checks"]["namespace"]["detail"]
    failed = {name for name, check in found["checks"].items() if not check["ok"]}
    assert failed == {"namespace", "container"}
