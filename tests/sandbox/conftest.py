"""A program that tries each way out of its sandbox, at things that the test has put there."""

import contextlib
import json
import os
import re
import signal
import socket
import uuid

import pytest
from drilling import environment, processes_with

from capdrill.sandbox.cache import cache_dir

SCRIPT = """#!/bin/bash
could() {{ if "$@" >/dev/null 2>&1; then echo yes; else echo no; fi; }}
setsid bash -c 'touch "$1"; exec -a "$0" sleep 300' {child} "$TMPDIR/began" <&- >&- 2>&- &
until [ -e "$TMPDIR/began" ]; do sleep 0.02; done
echo "file=$(could cat '{secret}') variable=$(could printenv OPENAI_API_KEY)" \\
     "listener=$(could bash -c ': </dev/tcp/127.0.0.1/{port}') root=$(could test $UID = 0)" >&2
exit 1
"""


class Probe:
    def __init__(self, folder, port):
        home, self.script = folder / "home", folder / "agent/probe.sh"
        self.target, self._child = folder / "agent/probe.yaml", f"child-{uuid.uuid4().hex}"
        for each in (home, self.script.parent, folder / "tmp"):
            each.mkdir()
        (home / "secret").write_text("a login")
        self.script.write_text(SCRIPT.format(child=self._child, secret=home / "secret", port=port))
        self.script.chmod(0o755)
        self.target.write_text(json.dumps({"id": "probe", "acp": {"command": ["./probe.sh"]}}))
        self.tmp = folder / "tmp"
        self.env = environment(
            HOME=home, TMPDIR=self.tmp, OPENAI_API_KEY="made-up", CAPDRILL_CACHE=cache_dir()
        )

    def reached(self, output):
        """What it got at, by its own report, and whether its child is still there."""
        report = re.search(r"file=\w+ variable=\w+ listener=\w+ root=\w+", output)
        assert report, output
        found = {word.removesuffix("=yes") for word in report[0].split() if word.endswith("=yes")}
        return found | ({"child"} if self.children() else set())

    def children(self):
        return processes_with(self._child)


@pytest.fixture
def probe(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = Probe(tmp_path, listener.getsockname()[1])
        yield probe
    for pid in probe.children():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def without_isolation(probe, tmp_path):
    """The environment of a machine on which bubblewrap fails and no engine answers."""
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: not allowed here' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    return probe.env | {"PATH": f"{tmp_path}:/usr/bin:/bin", "DOCKER_HOST": f"unix://{tmp_path}/no"}
