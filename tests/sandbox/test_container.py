"""--isolation container, on a Podman service of the test's own, with an image that it builds."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from drilling import RUN, cells, entries, environment, record, started, values, wait_for

from capdrill.sandbox.container import DEFAULT_IMAGE
from capdrill.sandbox.scratch import remove_tree

TOOLS = "sh bash git cat env ln ls mkdir printenv readlink rm setsid sleep touch"
TOOLS += " chmod cp find grep head mv sed sort tail wc"
# Python and Node are mounted, and expect these of any image.
LIBRARIES = ("libm", "libdl", "libpthread", "librt", "libutil")
SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""
IMAGE = "capdrill-test:1"
SHIPPED = "opt/team/node_modules/team-agent"


def build_root(archive, folder):
    """A few of this machine's programs, with no Python, and an agent that is nowhere else."""
    programs = {f"/bin/{name}": shutil.which(name) for name in TOOLS.split()}
    linked = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True).stdout
    libraries = set(re.findall(r"(/\S+) \(0x", linked))
    libc = Path(next(path for path in libraries if "/libc.so" in path))
    libraries |= {str(path) for name in LIBRARIES for path in libc.parent.glob(f"{name}.so.*")}
    (folder / "package.json").write_text('{"version": "4.5.6"}')
    (folder / "team-agent").write_text("#!/bin/sh\necho 'the shipped agent' >&2; exit 1\n")
    (folder / "team-agent").chmod(0o755)
    shipped = {f"{SHIPPED}/{name}": folder / name for name in ("package.json", "team-agent")}
    with tarfile.open(archive, "w") as tar:
        for name, source in (programs | {path: path for path in libraries} | shipped).items():
            with Path(source).open("rb") as file:
                tar.addfile(tar.gettarinfo(arcname=name, fileobj=file), file)


@pytest.fixture(scope="module")
def engine():
    """The variables that lead to the service, and a way to list its containers."""
    assert shutil.which("podman"), "podman and runc must be installed"
    folder = Path(tempfile.mkdtemp(prefix="podman-"))  # short, for the sake of its sockets
    (folder / "containers.conf").write_text(SETTINGS)
    env = environment(CONTAINERS_CONF=folder / "containers.conf")
    places = [f"--{name}={folder / name}" for name in ("root", "runroot", "tmpdir")]
    podman = ["podman", *places, "--storage-driver=vfs"]

    def call(*arguments):
        return subprocess.check_output([*podman, *arguments], env=env, text=True)

    build_root(folder / "root.tar", folder)
    call("import", "--quiet", f"--change=ENV PATH=/{SHIPPED}:/bin", folder / "root.tar", IMAGE)
    call("tag", IMAGE, f"docker.io/library/{DEFAULT_IMAGE}")
    address = f"unix://{folder}/api"
    with subprocess.Popen([*podman, "system", "service", "--time=0", address], env=env) as service:
        try:
            wait_for((folder / "api").exists)
            yield {"DOCKER_HOST": address}, lambda: call("ps", "--all", "--quiet").split()
        finally:
            service.terminate()
    remove_tree(folder)


@pytest.mark.wide
def test_a_container_gives_the_same_cells_as_a_namespace(engine, capdrill, tmp_path):
    variables, containers = engine
    rows = ["fake:login-shell", "--row", "resume,leaves_processes,auto_run,auto_run.tools", "-n", 1]
    inside, outside = tmp_path / "container", tmp_path / "namespace"
    done = capdrill("run", *rows, "--image", IMAGE, "--out", inside, env=environment(**variables))
    assert done.returncode == 0, done.stdout + done.stderr
    assert capdrill("run", *rows, "--out", outside).returncode == 0
    assert cells(inside) == cells(outside)
    assert values(inside)["resume"] == ["load", "native", "resume"]
    assert entries(inside)[0]["isolation"] == "container"
    assert record(inside)["cpu_seconds"]["agents"] > 0
    wait_for(lambda: not containers())


@pytest.mark.wide
def test_nothing_outside_is_reachable(engine, probe, capdrill, tmp_path):
    options = ["--row", "images", "--isolation", "container", "--image", IMAGE]
    capdrill("run", probe.target, *options, "--out", tmp_path / "o", env=probe.env | engine[0])
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) - {"root"} == set()


@pytest.mark.wide
def test_a_container_is_the_default_without_namespaces(
    engine, probe, without_isolation, capdrill, tmp_path
):
    # The probe now tries a secret in its own folder.
    (secret := probe.script.with_name(".env")).write_text("a login")
    probe.script.write_text(re.sub("cat '.*?'", f"cat '{secret}'", probe.script.read_text()))
    env = without_isolation | engine[0]
    capdrill("run", probe.target, "--row", "images", "--out", tmp_path / "o", env=env)
    assert entries(tmp_path / "o")[0]["isolation"] == "container"
    assert probe.reached(cells(tmp_path / "o")["images"]["reason"]) - {"root"} == set()


@pytest.mark.wide
def test_installed_means_the_agent_that_the_image_ships(engine, capdrill, tmp_path):
    for name in ("team-agent", "absent-agent"):
        target = {"id": name, "install": {"npm": [f"{name}@1.0.0"]}, "acp": {"command": [name]}}
        (tmp_path / f"{name}.yaml").write_text(json.dumps(target))
    options = ["--installed", "--image", IMAGE, "--row", "images", "--out", tmp_path / "o"]
    capdrill("run", *tmp_path.glob("*.yaml"), *options, env=environment(**engine[0]))
    absent, shipped = entries(tmp_path / "o")
    assert shipped["version"] == "4.5.6"
    assert "the shipped agent" in shipped["cells"]["images"]["reason"]
    assert f"the image {IMAGE} has no 'absent-agent'" in absent["cells"]["images"]["reason"]


@pytest.mark.thorough
def test_no_container_outlives_a_killed_run(engine, tmp_path):
    variables, containers = engine
    command = [*RUN, "fake:hang", "--row", "images", "--image", IMAGE, "--out", tmp_path / "o"]
    with started(command, env=environment(**variables, TMPDIR=tmp_path)) as run:
        wait_for(lambda: list(tmp_path.glob("capdrill-run-*/*/home/.fake")))
        assert containers()
        run.kill()
    wait_for(lambda: not containers())


@pytest.mark.sandbox
@pytest.mark.parametrize("lacking", ["engine", "extra"])
def test_what_is_lacking_is_named(lacking, capdrill, tmp_path):
    env = environment(DOCKER_HOST=f"unix://{tmp_path}/none")
    if lacking == "extra":
        (tmp_path / "testcontainers.py").write_text("raise ImportError")
        env["PYTHONPATH"] = os.fspath(tmp_path)
    done = capdrill("run", "fake:honest", "--isolation=container", "--out", tmp_path / "o", env=env)
    advice = {"engine": "no container engine answers", "extra": "pip install testcontainers"}[
        lacking
    ]
    assert (done.returncode, advice in done.stderr, done.stderr.count("\n")) == (2, True, 1)
    assert not (tmp_path / "o").exists()
