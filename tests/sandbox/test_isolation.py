"""No real home, inherited key or outside listener is reachable, and nothing outlives the run."""

import json
import os
import subprocess
import sys

import pytest
from drilling import RUN, cells, entries, wait_for

from capdrill.core.errors import InputError
from capdrill.core.places import DATA
from capdrill.sandbox import container, isolation
from capdrill.sandbox.isolation import Isolation, Level, choose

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


@pytest.mark.sandbox
def test_under_capdrill_run(probe, user, tmp_path):
    prefix, root = user
    done = run([*prefix, *RUN, probe.target, "--row", "images", "--out", tmp_path / "o"], probe)
    assert done.returncode == 3, done.stderr
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) == root
    (entry,) = entries(tmp_path / "o")
    assert (entry["isolation"], entry["root"]) == ("namespace", bool(root))
    assert list(probe.tmp.iterdir()) == []


@pytest.mark.sandbox
def test_under_bare_pytest(probe, user):
    prefix, root = user
    probe.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest_ = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    done = run(
        [*prefix, *pytest_, "drills", "-k", "swap_back", f"--capdrill-target={probe.target}"], probe
    )
    assert done.returncode == 1, done.stdout
    assert probe.reached(done.stdout) == root
    assert list(probe.tmp.iterdir()) == []


@pytest.mark.sandbox
def test_the_weaker_level_says_and_records_what_it_does_not_protect(probe, tmp_path):
    options = ["--row", "images", "--isolation", "process", "--out", tmp_path / "o"]
    done = run([*RUN, probe.target, *options], probe)
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) == {"file", "listener"} | ROOT
    assert "can read and write your files" in done.stderr
    assert entries(tmp_path / "o")[0]["isolation"] == "process"


@pytest.mark.sandbox
def test_a_run_without_isolation_starts_no_agent(probe, without_isolation, tmp_path, capdrill):
    done = capdrill("run", probe.target, "--out", tmp_path / "o", env=without_isolation)
    assert done.returncode == 2
    assert "neither namespaces nor a container engine" in done.stderr
    assert not probe.children()


@pytest.mark.sandbox
def test_bare_pytest_without_isolation_starts_no_agent(probe, without_isolation):
    probe.env = without_isolation | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    pytest_ = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    done = run([*pytest_, "drills", "-k", "swap_back", f"--capdrill-target={probe.target}"], probe)
    assert done.returncode != 0
    assert "neither namespaces nor a container engine" in done.stdout + done.stderr
    assert "listener=" not in done.stdout


@pytest.mark.sandbox
def test_doctor_says_why_there_is_no_isolation(without_isolation, capdrill):
    found = json.loads(capdrill("doctor", "--json", env=without_isolation).stdout)
    assert found["isolation"] is None
    assert "not allowed here" in found["checks"]["namespace"]["detail"]
    failed = {name for name, check in found["checks"].items() if not check["ok"]}
    assert failed == {"namespace", "container"}


@pytest.fixture
def no_namespaces(monkeypatch, tmp_path):
    monkeypatch.setattr(isolation, "namespace_problem", lambda: "not allowed here")
    monkeypatch.setattr(isolation, "SYSCTL", tmp_path)
    monkeypatch.setattr(container, "engine_problem", lambda: "no engine")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/engine")


@pytest.mark.usefixtures("no_namespaces")
class TestWithoutNamespaces:
    def test_an_engine_that_answers_is_used(self, monkeypatch):
        monkeypatch.setattr(container, "engine_problem", lambda: None)
        monkeypatch.setattr(container, "find_image", lambda name: name)
        assert choose() == Isolation(Level.CONTAINER, container.DEFAULT_IMAGE)
        with pytest.raises(InputError, match="not allowed here"):
            choose(Level.NAMESPACE)

    @pytest.mark.parametrize("wanted", [None, Level.NAMESPACE])
    def test_ubuntu_is_given_its_switch(self, wanted, tmp_path):
        (tmp_path / "kernel").mkdir()
        (tmp_path / "kernel/unprivileged_userns_clone").write_text("1\n")
        (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
        command = "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
        with pytest.raises(InputError, match=f"{command}$"):
            choose(wanted)

    def test_an_engine_without_its_client_library_is_named(self, monkeypatch, tmp_path):
        (tmp_path / "engine").touch()
        monkeypatch.setattr(container, "find_spec", lambda _: None)
        with pytest.raises(InputError, match=r"pip install testcontainers$"):
            choose()

    def test_process_must_be_named(self):
        with pytest.raises(InputError, match="add --isolation process"):
            choose()
        assert choose(Level.PROCESS).level is Level.PROCESS
