"""Runs a job under pytest, and hands on each task's outcome as it comes."""

import contextlib
import os
import signal
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pytest

from capdrill.runner.job import Job
from capdrill.runner.launch import FINISHED, point_pytest_at, run_pytest, safe_path
from capdrill.runner.order import in_order
from capdrill.runner.outcome import Outcome

_POINT_AT_SUITE = """
import capdrill.runner.pytest_run
capdrill.runner.pytest_run.point_at_suite(channel.receive())
"""


@dataclass
class Collector:
    """A pytest plugin for the controller."""

    on_outcome: Callable[[Outcome], None]
    job: str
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
            channel.send(self.job)
            channel.waitclose()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        from capdrill.runner.scheduling import OneAtATime  # only where there are workers

        return OneAtATime(config, log)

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


def workers_for(job: Job, most: int) -> int:
    return max(1, min(most, len(job.tasks)))


def run_job(
    job: Job,
    workers: int,
    remote: Sequence[str],
    on_outcome: Callable[[Outcome], None],
    installing: Collection[str] = (),
) -> Collector:
    """`remote` has an address for each worker. Without it they are on this machine."""
    job = replace(job, tasks=in_order(job.tasks, job.options.suite, installing))
    arguments = ["-p", "capdrill.runner.plugin", f"--capdrill-job={job.text()}"]
    if remote or workers > 1:
        # The other machines have capdrill and pytest already, so xdist has nothing to copy.
        arguments += ["-p", "xdist.plugin", "--dist=load", "--maxschedchunk=1", "--rsyncignore=*"]
        arguments += [f"--tx={address}" for address in remote or ["popen"] * workers]
        arguments += [f"--max-worker-restart={4 * workers}"]
    collector = Collector(on_outcome, job.text())
    point_at_suite(collector.job)
    with safe_path() if workers > 1 else contextlib.nullcontext():
        status, output = run_pytest(arguments, [collector])
    if collector.error:
        raise collector.error
    if status not in FINISHED:
        collector.trouble = f"pytest stopped: {output[-500:]}"
    return collector


def point_at_suite(text: str) -> None:
    job = Job.parse(text)
    point_pytest_at(job.options.suite[task.drill].file for task in job.tasks)
