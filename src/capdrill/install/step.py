"""The programs that an install runs. Each may take as long as it keeps working."""

import contextlib
import functools
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import psutil

from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.machine import die_with_parent
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox

# Longer than npm waits for a silent registry, so that npm gets to say what went wrong.
IDLE_SECONDS = 400.0
_LOOK_SECONDS = 0.5

T = TypeVar("T")


def once_for_each_environment(read: Callable[[], T]) -> Callable[[], T]:
    """Asking a client for its settings is slow, and they depend on the folder and the variables."""
    remembered = functools.cache(lambda *_: read())
    return lambda: remembered(Path.cwd(), frozenset(os.environ.items()))


def without_login(url: str) -> str:
    """Logins come and go while a registry's packages stay the same."""
    return re.sub(r"//[^/]*@", "//", url).rstrip("/")


def run_outside(
    command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """With the user's environment and network, so only for programs that run no package's code."""
    name = Path(command[0]).name
    try:
        with tempfile.TemporaryFile() as nameless:
            nameless.write(stdin.encode())
            nameless.seek(0)
            client = subprocess.Popen(
                command,
                env={**os.environ, **env},
                cwd=cwd,
                stdin=nameless,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                preexec_fn=die_with_parent,
            )
    except OSError as error:
        raise InstallFailed(f"cannot run {name}: {error.strerror}") from None
    with client:
        try:
            idle, spent = 0.0, 0.0
            while idle < IDLE_SECONDS:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    output = client.communicate(timeout=_LOOK_SECONDS)
                    return subprocess.CompletedProcess(command, client.returncode, *output)
                before, spent = spent, _cpu_seconds(client.pid)
                idle = idle + _LOOK_SECONDS if spent == before else 0
            raise InstallFailed(f"{name} did nothing for {IDLE_SECONDS:.0f} s")
        finally:
            client.kill()


def _cpu_seconds(pid: int) -> float:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(True)))
    return 0


def run_inside(
    sandbox: Sandbox, command: Command, patience: float, fetching: Callable[[], bool] = bool
) -> str | None:
    """Why it failed, or None. `patience` is in idle seconds, and a wait for a download is none."""
    journal, idle = Journal(), 0.0
    process = Process(sandbox, journal, command, lambda _: None)
    process.close_input()
    while not journal.wait(lambda: process.ended, _LOOK_SECONDS):
        idle += 0 if fetching() or sandbox.is_busy() else _LOOK_SECONDS
        if idle >= patience:
            return f"it did nothing for {patience:.0f} s"
    return None if process.status == 0 else process.stderr or f"it exited with {process.status}"
