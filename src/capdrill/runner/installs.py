"""The installs of a run. Workers on this machine install nothing, so each happens once.

Several go side by side while drills run, each in a process of its own: a thread cannot be
interrupted, while a process ends its children on SIGTERM and clears up. However an install ends,
`collect` reports it once, in the main thread.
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
from capdrill.core.untrusted import printable
from capdrill.install.agents import install_archive
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import RunOptions
from capdrill.runner.outcome import without_secrets
from capdrill.runner.subjects import Subjects, locate_subjects, needs_install
from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.machine import die_with_parent
from capdrill.targets.catalog import find_setup
from capdrill.targets.spec import TargetSetup

AT_ONCE = 4
CLEAR_UP_SECONDS = 8

_FAILED = "capdrill-install-failed "


class Installs:
    """`on_ready` is given each target that is there. Leaving ends the installs that still go."""

    def __init__(
        self, options: RunOptions, on_ready: Callable[[str, Subjects], None] = lambda *_: None
    ) -> None:
        # The targets whose installs are going, and why each of those that failed did.
        self.going: dict[str, TargetSetup] = {}
        self.obstacles: dict[str, str] = {}
        self.were_needed = False
        # It is called in another thread when there is something to collect.
        self.on_end: Callable[[], None] = lambda: None
        self._options, self._on_ready = options, on_ready
        self._threads = ThreadPoolExecutor(AT_ONCE)
        self._failures: dict[str, Future[str]] = {}
        self._processes: list[subprocess.Popen[str]] = []
        self._lock, self._stopped = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
        for process in self._processes:
            process.terminate()
        wait(self._failures.values(), CLEAR_UP_SECONDS)
        for process in self._processes:
            process.kill()
        self._threads.shutdown()

    def start(self, setup: TargetSetup) -> None:
        if not needs_install(setup, self._options):
            self._settle(setup)
            return
        self.were_needed = True
        if setup.install and setup.install.archives:
            # Here and now, so that an archive past the limit ends the run before any drill.
            try:
                install_archive(setup.install)
            except InstallFailed as error:
                self._settle(setup, str(error))
            else:
                self._settle(setup)
            return
        target = setup.argument
        self.going[target] = setup
        self._failures[target] = self._threads.submit(self._install, target)
        self._failures[target].add_done_callback(lambda _: self.on_end())

    def wait(self) -> None:
        """Returns once there is something to collect, or no install is going."""
        wait(self._failures.values(), return_when=FIRST_COMPLETED)

    def collect(self) -> list[tuple[str, str]]:
        """The targets whose installs have ended since the last call, each with any obstacle."""
        ended = [target for target, failure in self._failures.items() if failure.done()]
        for target in ended:
            self._settle(self.going.pop(target), self._failures.pop(target).result())
        return [(target, self.obstacles.get(target, "")) for target in ended]

    def _settle(self, setup: TargetSetup, obstacle: str = "") -> None:
        target = setup.argument
        if not obstacle:
            try:
                self._on_ready(target, locate_subjects(setup, self._options, exact=True))
            except (Inconclusive, InputError) as error:
                obstacle = str(error)
        if obstacle:
            self.obstacles[target] = obstacle
            print(printable(without_secrets(obstacle, target, self._options)), file=sys.stderr)

    def _install(self, target: str) -> str:
        """Returns why it failed, if it did."""
        try:
            return self._failure_of(target)
        except OSError as error:
            return f"its install could not be started: {error.strerror}"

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


def _main(target: str, options_json: str) -> Exit:
    """This is the process of one install."""
    die_with_parent()
    options = RunOptions.from_json(json.loads(options_json))
    try:
        with orderly_interrupts():
            locate_subjects(find_setup(target), options, exact=True)
    except (Inconclusive, InputError) as error:
        print(_FAILED + json.dumps(str(error)))
        return Exit.UNKNOWN
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    return Exit.OK


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
