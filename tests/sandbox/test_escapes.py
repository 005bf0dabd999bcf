"""A target file or an agent gets nothing of the host's through what capdrill does on its behalf."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest
from drilling import RUN, cells, environment, values, wrapped_fake

from capdrill.core.errors import Inconclusive
from capdrill.install import step as install_step
from capdrill.install.agents import run_isolated
from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import InstallFailed, cache_dir
from capdrill.sandbox.confined import files_within, write_within
from capdrill.sandbox.isolation import choose
from capdrill.sandbox.mounts import program_mounts
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox


@pytest.mark.sandbox
def test_a_target_file_that_names_a_file_of_the_host_is_refused(capdrill, tmp_path):
    (tmp_path / "victim.txt").write_text("mine")
    target = wrapped_fake(tmp_path, files={"${here}/victim.txt": "overwritten"})
    done = capdrill("run", target, "--out", tmp_path / "o")
    assert (done.returncode, "is not inside the throwaway home" in done.stderr) == (2, True)
    assert (tmp_path / "victim.txt").read_text() == "mine"


@pytest.mark.sandbox
def test_a_variable_may_lead_into_the_home(capdrill, tmp_path):
    target = wrapped_fake(tmp_path / "t", 'grep -q there "$HOME/.a/b" || exit 1')
    text = target.read_text().replace('"vars": {', '"vars": {"a": "${home}/.a", ')
    target.write_text(text.replace('"files": {', '"files": {"${a}/b": "there", '))
    capdrill("run", target, "--row=stdout_clean", "--out", tmp_path / "o")
    assert values(tmp_path / "o") == {"stdout_clean": True}


@pytest.mark.sandbox
def test_a_link_that_an_agent_left_is_not_written_through(capdrill, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    target = wrapped_fake(tmp_path / "t", f'ln -sn {host} "$HOME/../home-other" 2>/dev/null')
    capdrill("run", target, "--row=resume", "--out", tmp_path / "o")
    assert list(host.iterdir()) == []
    assert "a link or a file is where a folder must be" in cells(tmp_path / "o")["resume"]["reason"]


def test_links_at_any_depth(tmp_path):
    root, host = tmp_path / "root", tmp_path / "host"
    for folder in (root / "a", host):
        folder.mkdir(parents=True)
    (host / "file").write_text("mine")
    (root / "a/folder").symlink_to(host)
    (root / "a/file").symlink_to(host / "file")
    assert files_within(root, "*/file") == files_within(root, "*/*/file") == []
    for path in (root / "a/folder/file", root / "a/../../host/file", host / "file"):
        with pytest.raises(Inconclusive):
            write_within(root, path, "theirs")
    write_within(root, root / "a/file", "theirs")
    assert [path.read_text() for path in files_within(root, "*/file")] == ["theirs"]
    assert (host / "file").read_text() == "mine"


KNOCK = """
import os, socket, sys
try:
    if sys.argv[1].endswith("fifo"):
        os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_NONBLOCK), b"in")
    else:
        socket.socket(socket.AF_UNIX).connect(sys.argv[1])
except OSError:
    sys.exit(7)
"""


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("name", "late"),
    [
        ("door", False),
        ("door", True),
        ("run/door", True),
        ("run/fifo", False),
        ("run/fifo", True),
        ("node_modules/door", False),
    ],
)
def test_a_socket_or_fifo_beside_a_script_is_shut(name, late, tmp_path):
    script, door = tmp_path / "knock.py", tmp_path / name
    script.write_text(KNOCK)
    door.parent.mkdir(exist_ok=True)
    argv = [sys.executable, str(script), str(door)]
    with contextlib.ExitStack() as stack:
        if not late:
            open_door(door, stack)
        sandbox = stack.enter_context(Sandbox(choose(), program_mounts(script)))
        if late:
            open_door(door, stack)
        assert run_isolated(sandbox, argv, (), "/", 20)[0].status == 7
        assert subprocess.run(argv).returncode == 0, "the control: outside, it is open"


@pytest.mark.sandbox
def test_a_socket_that_is_mounted_by_name_is_open(tmp_path):
    script, door = tmp_path / "knock.py", tmp_path / "door"
    script.write_text(KNOCK)
    with contextlib.ExitStack() as stack:
        open_door(door, stack)
        sandbox = stack.enter_context(Sandbox(choose(), {*program_mounts(script), door}))
        argv = [sys.executable, str(script), str(door)]
        assert run_isolated(sandbox, argv, (), "/", 20)[0].status == 0


def open_door(path, stack):
    if path.name == "fifo":
        os.mkfifo(path)
        stack.callback(os.close, os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    else:
        stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))


WORK = "import time\nwhile time.process_time() < 2.5: pass"


@pytest.mark.wide
def test_an_install_is_cut_off_for_idle_time_only(monkeypatch):
    monkeypatch.setattr(install_step, "IDLE_SECONDS", 1.5)
    assert install_step.run_outside([sys.executable, "-c", WORK], {}).returncode == 0
    with pytest.raises(InstallFailed, match="sleep did nothing"):
        install_step.run_outside(["sleep", "600"], {})
    with Sandbox(choose()) as sandbox:

        def run(*argv, **options):
            command = Command("step", argv, sandbox.environment(sandbox.root), "/")
            return install_step.run_inside(sandbox, command, 1.5, **options)

        assert run(sys.executable, "-c", WORK) is None
        assert run("sleep", "2.5", fetching=lambda: True) is None
        assert "did nothing" in run("sleep", "600")


@pytest.mark.sandbox
def test_a_user_with_no_home(tmp_path):
    runtimes.bubblewrap()
    nobody = ["unshare", "--map-user=54321", "--map-group=54321", *RUN]
    command = [*nobody, "fake:honest", "--row=stdout_clean", "--out", tmp_path / "o"]
    env = environment(CAPDRILL_CACHE=cache_dir())
    for name in ("HOME", "XDG_CACHE_HOME", "USER", "LOGNAME"):
        env.pop(name, None)
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    del env["CAPDRILL_CACHE"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Set CAPDRILL_CACHE" in done.stderr
