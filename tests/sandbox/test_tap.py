"""The tap must not change what it observes. Here it starts plain shell commands."""

import json
import signal
import socket
import subprocess
import sys

import pytest
from drilling import descendants, is_alive, wait_for

from capdrill.sandbox import tap


@pytest.fixture
def tapped(tmp_path):
    """Starts a script behind the tap. Returns the process, and the stream of its reports."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def start(script, *arguments):
            settings = {
                "port": listener.getsockname()[1],
                "command": ["sh", "-c", script],
                "program": ["echo"],
                "env": {"PATH": "/usr/bin:/bin", "KEPT": "agent", "SET": "agent"},
            }
            (tmp_path / "tap.json").write_text(json.dumps(settings))
            command = [sys.executable, "-IS", tap.__file__, tmp_path / "tap.json", *arguments]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen(command, env={"SET": "gateway"}, process_group=0, **pipes)
            return process, listener.accept()[0].makefile("rb")

        yield start


def reported(stream):
    found = dict.fromkeys(tap.WAYS, b"")
    while header := stream.read(tap.HEADER.size):
        way, size = tap.HEADER.unpack(header)
        found[tap.WAYS[way]] += stream.read(size)
    return found


def test_bytes_and_the_exit_status_pass_unchanged(tapped):
    sent = bytes(range(256)) * 40
    process, stream = tapped("cat; exit 7")
    assert process.communicate(sent)[0] == sent
    assert process.returncode == 7
    found = reported(stream)
    assert found["to_agent"] == found["from_agent"] == sent


def test_the_gateways_environment_comes_before_the_agents(tapped):
    process, _ = tapped("echo $KEPT $SET")
    assert process.communicate()[0] == b"agent gateway\n"


def test_with_arguments_it_is_the_agents_program(tapped):
    process, _ = tapped("exit 1", "--version")
    assert process.communicate()[0]
    assert process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_agent_and_leaves_nothing(tapped, number):
    process, _ = tapped("echo ready; exec sleep 100")
    process.stdout.readline()
    (copier,) = descendants(process.pid)
    process.send_signal(number)
    assert process.wait() == -number
    wait_for(lambda: not is_alive(copier))
