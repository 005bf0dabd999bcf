"""Helpers for tests that start runs, watch their processes and read what they wrote."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from capdrill.surfaces.kit.template import fill
from capdrill.targets.catalog import find_setup

RUN = [sys.executable, "-m", "capdrill", "run"]


def entries(out):
    return json.loads((out / "matrix.json").read_text())["targets"]


def cells(out):
    (entry,) = entries(out)
    return entry["cells"]


def values(out):
    return {row: cell["value"] for row, cell in cells(out).items()}


def record(out):
    return json.loads((out / "run.json").read_text())


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def wait_for(happened, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def processes_with(word):
    """The ids of the live processes whose command line has this word."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if word.encode() in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found


def descendants(pid):
    """Parents come before their children."""
    parents = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parents[int(folder.name)] = int(_status(folder.name)[1])
    found = [pid]
    for each in found:
        found += [child for child, parent in parents.items() if parent == each]
    return found[1:]


def is_alive(pid):
    with contextlib.suppress(OSError):
        return _status(pid)[0] != "Z"
    return False


def _status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


@contextlib.contextmanager
def started(command, **options):
    """In a process group of its own, as a shell starts a job."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), process_group=0, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wrapped_fake(folder, before="", name="honest", around="exec {}", **fields):
    """A target file whose program is a shell script that goes on to play a fake."""
    setup = find_setup(f"fake:{name}")
    words = (word for word in setup.launch.command if word not in ("${session}", "${options}"))
    command = " ".join(f'"{fill(word, {"home": "$HOME"})}"' for word in words)
    folder.mkdir(exist_ok=True)
    script = folder / "agent.sh"
    script.write_text(f"#!/bin/sh\n{before}\n" + around.replace("{}", f'{command} "$@"') + "\n")
    script.chmod(0o755)
    target = {
        "id": "wrapped",
        "mounts": [str(mount) for mount in setup.mounts],
        setup.surface: {"command": ["./agent.sh"]},
        **{key: dict(getattr(setup.config, key)) for key in ("vars", "env", "files")},
    }
    (folder / "agent.yaml").write_text(json.dumps(target | fields))
    return folder / "agent.yaml"


def environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}
