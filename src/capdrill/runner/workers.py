"""The workers of a job, which are pytest-xdist's, or else this process alone.

A free worker gets the drill that the schedule names, and no second one to hold in reserve. The
schedule is only ever touched from the controller's main thread, and workers share no state.

A worker's collection is the job's tasks in the job's order, and then a pause that does nothing.
pytest begins a test only once it knows which comes next, so each drill is sent with that pause.
"""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import pytest

from capdrill.runner.embedded_pytest import FINISHED, point_pytest_at, run_pytest, safe_path
from capdrill.runner.installs import Installs
from capdrill.runner.job import Job, JobReport, Task
from capdrill.runner.outcome import TaskOutcome, unknown_outcome
from capdrill.runner.progress import Progress
from capdrill.runner.schedule import Schedule, Stage

# xdist's WorkerController, which has no types.
Node: TypeAlias = Any

RESTARTS_FOR_WORKER = 4

_POINT_AT_SUITE = """
import capdrill.runner.workers
capdrill.runner.workers.point_at_suite(channel.receive())
"""


def run_job(
    job: Job,
    schedule: Schedule,
    *,
    workers: int,
    remote: Sequence[str],
    installs: Installs,
    on_outcome: Callable[[TaskOutcome], None],
    on_table: Callable[[Stage], None] | None = None,
) -> JobReport:
    """`remote` has an address for each worker. Without it, up to `workers` run on this machine."""
    count = max(1, min(len(remote) or workers, len(job.tasks)))
    arguments = ["-p", "capdrill.runner.plugin", f"--capdrill-job={job.text()}"]
    point_at_suite(job.text())
    with Progress(job.tasks, job.options.suite, count) as progress:
        dealer = Dealer(job, schedule, installs, progress, on_outcome, on_table)
        dealer.report.workers = count
        if remote or count > 1:
            # The other machines have capdrill and pytest already, so xdist has nothing to copy.
            arguments += ["-p", "xdist.plugin", "--dist=load", "--rsyncignore=*"]
            arguments += [f"--tx={address}" for address in remote[:count] or ["popen"] * count]
            arguments += [f"--max-worker-restart={RESTARTS_FOR_WORKER * count}"]
            with safe_path():
                status, output = run_pytest(arguments, [dealer, XdistWorkers(dealer)])
        else:
            status, output = run_pytest(arguments, [dealer, OnlyWorker(dealer)])
    if dealer.error:
        raise dealer.error
    if status not in FINISHED:
        dealer.report.trouble = f"pytest stopped: {output[-500:]}"
    return dealer.report


def point_at_suite(text: str) -> None:
    job = Job.parse(text)
    point_pytest_at(job.options.suite[task.drill].file for task in job.tasks)


class Dealer:
    """This pytest plugin tells the schedule what happens, and hands on each outcome."""

    def __init__(
        self,
        job: Job,
        schedule: Schedule,
        installs: Installs,
        progress: Progress,
        on_outcome: Callable[[TaskOutcome], None],
        on_table: Callable[[Stage], None] | None,
    ) -> None:
        self.job, self.schedule, self.installs = job, schedule, installs
        self.report = JobReport()
        # What went wrong in the controller itself, such as a disk too full for the evidence.
        self.error: Exception | None = None
        self._progress, self._on_outcome, self._on_table = progress, on_outcome, on_table

    def catch_up(self) -> None:
        """The schedule learns of the installs that have ended, and gives up what is hopeless."""
        with self._stopping_on_error():
            for target, obstacle in self.installs.collect():
                self.schedule.install_ended(target, obstacle)
            for task, reason in self.schedule.give_up_hopeless():
                self._hand_on(unknown_outcome(task, reason, self.job.options))
            if self._on_table and (stage := self.schedule.take_due_table()) is not None:
                with self._progress.hidden():
                    self._on_table(stage)

    def release(self, task: Task, trouble: str = "") -> None:
        """A worker is done with the task. If no outcome came, `trouble` says why."""
        if self.schedule.is_running(task):
            self.schedule.drill_ended(task)
            self.report.trouble = trouble or self.report.trouble

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (text := vars(report).pop("capdrill_outcome", None)):
            return
        with self._stopping_on_error():
            outcome = TaskOutcome.parse(text)
            self.release(outcome.task)
            if outcome.facts:
                self.schedule.first_turn_ended(outcome.task, outcome.first_turn_failure)
            self._hand_on(outcome)

    def pytest_keyboard_interrupt(self) -> None:
        self.report.interrupted = True

    def _hand_on(self, outcome: TaskOutcome) -> None:
        self._on_outcome(outcome)
        self._progress.advance(outcome)

    @contextlib.contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        """pytest would report an exception as a fault of its own. An interrupt ends it in order."""
        try:
            yield
        except Exception as error:
            self.error = error
            raise KeyboardInterrupt from None


class OnlyWorker:
    """This pytest plugin runs the drills in the controller's own process."""

    def __init__(self, dealer: Dealer) -> None:
        self._dealer = dealer

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        dealer, pause = self._dealer, session.items[-1]
        dealer.catch_up()
        while not dealer.schedule.is_over:
            if task := dealer.schedule.start_next():
                item = session.items[dealer.job.tasks.index(task)]
                session.config.hook.pytest_runtest_protocol(item=item, nextitem=pause)
                dealer.release(task)
            else:
                dealer.installs.wait()
            dealer.catch_up()
        return True


class XdistWorkers:
    """This pytest plugin is the adapter to xdist: its hooks, and its `Scheduling` protocol."""

    # No worker waits for the others to start.
    collection_is_completed = True

    def __init__(self, dealer: Dealer) -> None:
        self._dealer, self._pause = dealer, len(dealer.job.tasks)
        self.nodes: list[Node] = []
        # The workers that have collected the drills, each with the one that it is running.
        self._tasks: dict[Node, Task | None] = {}
        self._local_pids: list[int] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self) -> "XdistWorkers":
        return self

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        if gateway.spec.popen:
            channel = gateway.remote_exec("import os; channel.send(os.getpid())")
            self._local_pids.append(channel.receive())
        else:
            channel = gateway.remote_exec(_POINT_AT_SUITE)
            channel.send(self._dealer.job.text())
            channel.waitclose()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Node) -> None:
        if usage := getattr(node, "workeroutput", {}).get("capdrill_usage"):
            self._dealer.report.usage.append(usage)

    def pytest_keyboard_interrupt(self) -> None:
        """xdist would let each worker finish its drill first."""
        for pid in self._local_pids:
            with contextlib.suppress(ChildProcessError):
                if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
                    os.kill(pid, signal.SIGKILL)

    @property
    def tests_finished(self) -> bool:
        return self._dealer.schedule.is_over

    @property
    def has_pending(self) -> bool:
        return not self.tests_finished

    def add_node(self, node: Node) -> None:
        self.nodes.append(node)
        # xdist's loop wakes only for an event of a worker. This one says that no test came back.
        self._dealer.installs.on_end = lambda: node.notify_inproc(
            "unscheduled", node=node, indices=[]
        )

    def add_node_collection(self, node: Node, *_: object) -> None:
        self._tasks[node] = None

    def remove_pending_tests_from_node(self, *_: object) -> None:
        self.schedule()

    def mark_test_complete(self, node: Node, index: int, *_: object) -> None:
        if index != self._pause:
            self._dealer.release(self._dealer.job.tasks[index])
            self._tasks[node] = None
            self.schedule()

    def remove_node(self, node: Node) -> None:
        self.nodes = [each for each in self.nodes if each is not node]
        if task := self._tasks.pop(node, None):
            self._dealer.release(task, "the worker that ran this drill died")
            self.schedule()

    def schedule(self) -> None:
        dealer = self._dealer
        dealer.catch_up()
        free = [node for node, task in self._tasks.items() if not (task or node.shutting_down)]
        for node in free:
            if task := dealer.schedule.start_next():
                self._tasks[node] = task
                with contextlib.suppress(OSError):  # it has just died, as xdist is about to say
                    node.send_runtest_some([dealer.job.tasks.index(task), self._pause])
            elif not dealer.schedule.has_waiting:
                node.shutdown()
