"""Sharded, remote and plain runs give the same cells."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from drilling import entries, record, wait_for, wrapped_fake

from capdrill.core.places import DATA, PACKAGE
from capdrill.runner.plan import RunRequest, plan
from capdrill.sandbox.cache import cache_dir

JOB = ["fake:honest", "--row", "images", "--row", "interrupt", "--row", "restore.last_turn"]


@pytest.fixture(scope="module")
def plain(capdrill, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    assert capdrill("run", *JOB, "-n", 2, "--out", out).returncode == 0
    return out


def evidence(out):
    return sorted(path.relative_to(out) for path in out.glob("evidence/*/*/*"))


@pytest.mark.sandbox
def test_a_run_records_what_it_cost(plain):
    run = record(plain)
    cpu, own = run["cpu_seconds"], ("controller", "workers", "keepers")
    assert all(cpu[part] > 0 for part in own)
    assert all(drill["agent_cpu"] > 0 for drill in run["drills"])
    assert cpu["total"] == pytest.approx(sum(cpu[p] for p in (*own, "tools", "agents")), abs=0.05)
    assert run["workers"] == 2


@pytest.mark.wide
def test_merged_shards_are_the_plain_run(plain, capdrill, tmp_path):
    for number in "12":
        capdrill("run", *JOB, "-n", 1, "--shard", f"{number}/2", "--out", tmp_path / number)
        assert 0 < len(entries(tmp_path / number)[0]["cells"]) < 3
    capdrill("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all")
    assert (tmp_path / "all/matrix.json").read_text() == (plain / "matrix.json").read_text()
    assert evidence(tmp_path / "all") == evidence(plain)


def test_shards_are_dealt_alike_whatever_the_paths_and_the_order(tmp_path):
    def deal(targets, shard):
        planned = plan(RunRequest(list(map(str, targets)), shard=shard))
        return sorted((planned.setups[task.target].label, task.drill) for task in planned.tasks)

    here = [wrapped_fake(tmp_path / "a", id="one"), wrapped_fake(tmp_path / "b", id="two")]
    there = [wrapped_fake(tmp_path / "c", id="two"), wrapped_fake(tmp_path / "d", id="one")]
    shards = [deal(here, (number, 3)) for number in (1, 2, 3)]
    assert shards == [deal(there, (number, 3)) for number in (1, 2, 3)]
    assert sorted(pair for shard in shards for pair in shard) == deal(here, None)


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """The address of an sshd on loopback, behind which capdrill is installed in another place."""
    folder, sshd = tmp_path_factory.mktemp("ssh"), shutil.which("sshd", path="/usr/sbin:/usr/bin")
    assert sshd, "openssh-server must be installed"
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    shutil.copytree(PACKAGE, folder / "site/capdrill")
    for name in ("conformance", "drills", "fakes"):
        shutil.copytree(DATA / name, folder / "site/capdrill/_data" / name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile {folder}/pid\n"
        f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPasswordAuthentication no\n"
        f"SetEnv PYTHONPATH={folder}/site CAPDRILL_CACHE={cache_dir()} HOME={folder}\n"
    )
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nBatchMode yes\n"
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\nLogLevel error\n"
        f"UserKnownHostsFile {folder}/known\nStrictHostKeyChecking accept-new\n"
    )
    address = f"ssh=other//ssh_config={folder}/ssh_config//chdir={folder}//python={sys.executable}"
    with subprocess.Popen([sshd, "-D", "-f", folder / "sshd_config"]) as server:
        try:
            wait_for((folder / "pid").exists)
            yield address, folder / "site/capdrill"
        finally:
            server.terminate()


@pytest.mark.wide
def test_a_remote_run_is_the_plain_run(plain, remote, capdrill, tmp_path):
    done = capdrill("run", *JOB, "--tx", f"2*{remote[0]}", "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "matrix.json").read_text() == (plain / "matrix.json").read_text()
    assert evidence(tmp_path) == evidence(plain)
    assert record(tmp_path)["workers"] == 2


@pytest.mark.wide
def test_other_machines_give_up_on_an_agent_that_takes_no_turn(remote, capdrill, tmp_path):
    capdrill("run", "fake:crashes", "--tx", f"2*{remote[0]}", "--out", tmp_path)
    drills = record(tmp_path)["drills"]
    assert len(drills) > 20
    assert sum("processes" in drill for drill in drills) in (3, 4)


@pytest.mark.thorough
def test_a_machine_that_is_unreachable_or_different_is_refused(remote, capdrill, tmp_path):
    address, package = remote
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        elsewhere = address.replace("=other", f"=-p {deaf.getsockname()[1]} other", 1)
        closed = capdrill("run", *JOB, "--tx", elsewhere, "--out", tmp_path)
    assert closed.returncode == 2
    assert "could not connect" in closed.stderr
    (package / "drill/other.py").touch()
    other = capdrill("run", *JOB, "--tx", address, "--out", tmp_path)
    (package / "drill/other.py").unlink()
    assert other.returncode == 2
    assert "capdrill is not the same" in other.stderr


@pytest.mark.sandbox
def test_a_file_in_the_current_folder_is_not_taken_for_a_library(plain, tmp_path):
    for name in ("py", "json", "pytest"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('this is not the library')")
    command = [Path(sys.executable).with_name("capdrill"), "run", *JOB, "-n", "2"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "capdrill-out/matrix.json").read_text() == (
        plain / "matrix.json"
    ).read_text()
