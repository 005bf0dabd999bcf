"""Runs a job under pytest, and hands on each task's outcome as it comes."""

import contextlib
import io
import os
import shlex
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pytest

from capdrill.core.places import DATA
from capdrill.runner.job import Job, Task
from capdrill.runner.outcome import Outcome
from capdrill.runner.suite import all_drills

_POINT_AT_SUITE = """
import capdrill.runner.pytest_run
capdrill.runner.pytest_run.point_at_suite(channel.receive())
"""


@dataclass
class Collector:
    """A pytest plugin for the controller."""

    on_outcome: Callable[[Outcome], None]
    drills: list[str]
    interrupted: bool = False
    # What went wrong with pytest itself, or with keeping an outcome.
    trouble: str = ""
    error: Exception | None = None
    # What each worker has used, as it ends.
    usage: list[dict[str, float]] = field(default_factory=list)
    _workers: list[int] = field(default_factory=list)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := vars(report).pop("capdrill_outcome", None):
            try:
                self.on_outcome(Outcome.parse(text))
            except Exception as error:
                self.error = error
                raise KeyboardInterrupt from None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        if gateway.spec.popen:
            self._workers.append(
                gateway.remote_exec("import os; channel.send(os.getpid())").receive()
            )
        else:
            channel = gateway.remote_exec(_POINT_AT_SUITE)
            channel.send(self.drills)
            channel.waitclose()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if usage := getattr(node, "workeroutput", {}).get("capdrill_usage"):
            self.usage.append(usage)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self) -> None:
        self.trouble = "the worker that ran this drill died"

    def pytest_keyboard_interrupt(self) -> None:
        # xdist would let each worker finish its drill first.
        self.interrupted = True
        for pid in self._workers:
            with contextlib.suppress(ChildProcessError):
                if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
                    os.kill(pid, signal.SIGKILL)


def run_job(
    job: Job, workers: int, remote: Sequence[str], on_outcome: Callable[[Outcome], None]
) -> Collector:
    """`remote` has an address for each worker. Without it they are on this machine."""
    job = replace(job, tasks=_longest_first(job.tasks, workers))
    # Nothing of the user's own pytest set-up applies: no ini file, conftest.py or plugin.
    arguments = [
        *(f"--config-file={os.devnull}", "--noconftest", "--import-mode=importlib"),
        *("-p", "capdrill.runner.plugin", "-p", "no:cacheprovider", "--assert=plain", "-q"),
        *("--capture=no", "--tb=short", f"--capdrill-job={job.text()}"),
    ]
    if remote or workers > 1:
        # The other machines have capdrill and pytest already, so xdist has nothing to copy.
        arguments += ["-p", "xdist.plugin", "--dist=load", "--maxschedchunk=1", "--rsyncignore=*"]
        arguments += [f"--tx={address}" for address in remote or ["popen"] * workers]
        arguments += [f"--max-worker-restart={4 * workers}"]
    collector = Collector(on_outcome, sorted({task.drill for task in job.tasks}))
    point_at_suite(collector.drills)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = pytest.main(arguments, plugins=[collector])
    if collector.error:
        raise collector.error
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        collector.trouble = f"pytest stopped: {output.getvalue()[-500:]}"
    return collector


def point_at_suite(drills: Sequence[str]) -> None:
    """Each machine has the suites in a place of its own, so paths cannot be shared arguments."""
    files = sorted({str(drill.file) for drill in all_drills() if drill.name in drills})
    os.environ["PYTEST_ADDOPTS"] = shlex.join([f"--rootdir={DATA}", *files])
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_PLUGINS", None)


def _longest_first(tasks: Sequence[Task], workers: int) -> list[Task]:
    cost = {drill.name: drill.cost for drill in all_drills()}
    rest = sorted(tasks, key=lambda task: -cost[task.drill])
    if workers < 2 or len(rest) < 2 * workers:
        return rest
    # xdist deals each worker two at the start, so pair the longest with the shortest.
    first = [task for _ in range(workers) for task in (rest.pop(0), rest.pop())]
    return first + rest
