"""Installs several agents side by side, each in a process of its own.

A thread cannot be interrupted. A process ends its children on SIGTERM, and clears up.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from typing import Self

from capdrill.core.errors import Exit, Inconclusive, InputError
from capdrill.install.agents import install_archive
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Options
from capdrill.runner.prepare import subjects_of
from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.machine import die_with_parent
from capdrill.targets.catalog import find_setup

AT_ONCE = 4
CLEAR_UP_SECONDS = 8

_FAILED = "capdrill-install-failed "


class Installs:
    """Leaving it ends the installs that are still going."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._threads = ThreadPoolExecutor(AT_ONCE)
        self._started: list[Future[None]] = []
        self._processes: list[subprocess.Popen[str]] = []
        self._lock, self._stopped = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
        for process in self._processes:
            process.terminate()
        wait(self._started, CLEAR_UP_SECONDS)
        for process in self._processes:
            process.kill()
        self._threads.shutdown()

    def start(self, target: str, then: Callable[[str, str], None]) -> None:
        """Calls `then`, maybe in another thread, with the target and why it failed, if it did."""
        install = find_setup(target).install
        if not (install and install.archives):
            self._started.append(self._threads.submit(self._install, target, then))
            return
        # Here and now, so that an archive past the limit ends the run before anything is drilled.
        try:
            install_archive(install)
        except InstallFailed as error:
            then(target, str(error))
        else:
            then(target, "")

    def wait_for_one(self) -> None:
        for install in wait(self._started, return_when=FIRST_COMPLETED).done:
            install.result()

    def wait_for_all(self) -> None:
        for install in self._started:
            install.result()

    def _install(self, target: str, then: Callable[[str, str], None]) -> None:
        try:
            failure = self._failure_of(target)
        except OSError as error:
            failure = f"its install could not be started: {error.strerror}"
        if not self._stopped:
            then(target, failure)

    def _failure_of(self, target: str) -> str:
        with self._lock:
            if self._stopped:
                return ""
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, target, json.dumps(asdict(self._options))],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                # Away from the terminal's Ctrl-C, which would look like a failed install.
                process_group=0,
            )
            self._processes.append(process)
        failure = ""
        with process:
            for line in process.stdout or ():
                if line.startswith(_FAILED):
                    failure = json.loads(line.removeprefix(_FAILED))
                else:  # through this process, so that it stays above the progress bar
                    sys.stderr.write(line)
        ended = f"its install ended with status {process.returncode}"
        return (failure or ended) if process.returncode else ""


def _main(target: str, options: str) -> Exit:
    die_with_parent()
    try:
        with orderly_interrupts():
            subjects_of(find_setup(target), Options(**json.loads(options)))
    except (Inconclusive, InputError) as error:
        print(_FAILED + json.dumps(str(error)))
        return Exit.UNKNOWN
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    return Exit.OK


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
