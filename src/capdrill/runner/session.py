"""A pytest session with drills in it: each test gets its rig, and each report its outcome.

The matrix is built from the outcome that a report carries, never from whether the test passed.
"""

import gc
import inspect
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib import import_module

import pytest

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.untrusted import one_line, printable
from capdrill.drill.declaration import Drill, drill_of
from capdrill.drill.rig import Rig
from capdrill.drill.suite import load_suite
from capdrill.runner.attempts import Attempts
from capdrill.runner.embedded_pytest import end_safe_path
from capdrill.runner.job import Job, Task
from capdrill.runner.outcome import TaskOutcome, unknown_outcome
from capdrill.sandbox.cache import require_cache
from capdrill.sandbox.machine import cpu_seconds, die_with_parent, peak_memory
from capdrill.truth.records import Cell

ATTEMPTS = pytest.StashKey[Attempts]()
OUTCOME = pytest.StashKey[TaskOutcome]()


class DrillSession(ABC):
    """These hooks run a drill in the same way for `capdrill run` and under the user's pytest."""

    def __init__(self, job: Job) -> None:
        self.job = job
        with as_usage_error():
            require_cache()

    @abstractmethod
    def parametrize(self, metafunc: pytest.Metafunc, drill: Drill) -> None:
        """The fixture `rig` gets each task of the drill, or else the reason why it has none."""

    @abstractmethod
    def conclude(
        self, item: pytest.Function, outcome: TaskOutcome, fault: BaseException | None
    ) -> None:
        """The drill has run. What this raises fails its test."""

    @abstractmethod
    def annotate(self, report: pytest.TestReport, item: pytest.Item, outcome: TaskOutcome) -> None:
        """xdist sends a report's attributes to the controller, if they are plain text."""

    def rig(self, request: pytest.FixtureRequest) -> Iterator[Rig]:
        item, drill = request.node, drill_in(request.node)
        if not (drill and (task := task_in(item))):
            pytest.fail(printable(request.param), pytrace=False)
        try:
            if len(item.callspec.params) > 1:
                raise Inconclusive("a row has one value, so its drill cannot be parametrized")
            attempts = Attempts(self.job, task, drill)
        except (Inconclusive, InputError, OSError) as error:
            outcome = item.stash[OUTCOME] = unknown_outcome(task, str(error), self.job.options)
            raise pytest.fail.Exception(f"unknown: {outcome.reason}", pytrace=False) from None
        with closing(attempts):
            item.stash[ATTEMPTS] = attempts
            yield attempts.rig
            del item.stash[ATTEMPTS]
        if request.session.exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        outcome = item.stash[OUTCOME] = replace(item.stash[OUTCOME], figures=attempts.figures)
        seen = outcome.evidence.observations
        if unknown := [each for each in seen if each.applies and Cell(each.value).has_unknown]:
            reasons = (f"{each.row} is unknown: {each.reason}" for each in unknown)
            pytest.fail("\n".join(reasons), pytrace=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not drill_in(pyfuncitem):
            return None
        if not (task_in(pyfuncitem) and isinstance(pyfuncitem.funcargs["rig"], Rig)):
            pytest.fail("another fixture named rig hides capdrill's", pytrace=False)
        wanted = inspect.signature(pyfuncitem.function).parameters
        fixtures = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}
        attempts = pyfuncitem.stash[ATTEMPTS]
        outcome, fault = attempts.perform(lambda rig: pyfuncitem.obj(**fixtures | {"rig": rig}))
        pyfuncitem.stash[OUTCOME] = outcome
        self.conclude(pyfuncitem, outcome, fault)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and drill_in(item):
            cause = getattr(call.excinfo.value, "msg", None) or call.excinfo.exconly()
            reason = f"the drill did not run: {one_line(cause)}"
            if call.excinfo.errisinstance(pytest.skip.Exception):
                reason = f"a drill cannot be skipped: {one_line(cause)}"
                report.outcome, report.longrepr = "failed", reason
            if call.when != "call" and vars(report).pop("wasxfail", None) is not None:
                report.outcome = "failed"  # a broken claim can be expected, an unknown cannot
            if (task := task_in(item)) and OUTCOME not in item.stash:
                item.stash[OUTCOME] = unknown_outcome(task, reason, self.job.options)
        if call.when == "teardown" and OUTCOME in item.stash:
            self.annotate(report, item, item.stash[OUTCOME])
            del item.stash[OUTCOME]
        return report


class WorkerSession(DrillSession):
    """A worker of `capdrill run` collects exactly the job's tasks, as `workers` expects them."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(Job.parse(config.getoption("capdrill_job")))
        if self.job.options.drills:
            with as_usage_error():
                load_suite(*self.job.options.drills)  # for the paths that their imports need
        if hasattr(config, "workerinput"):
            die_with_parent()  # its sandboxes then see their sockets close
            end_safe_path()
            import_module("capdrill.model.server")
            gc.freeze()  # what has been imported stays, so collections need not look at it

    def parametrize(self, metafunc: pytest.Metafunc, drill: Drill) -> None:
        tasks = [task for task in self.job.tasks if task.drill == drill.name]
        names = [f"{task.target} {task.folder}" for task in tasks]
        metafunc.parametrize("rig", tasks, ids=names, indirect=True)

    def conclude(
        self, item: pytest.Function, outcome: TaskOutcome, fault: BaseException | None
    ) -> None:
        if fault:
            raise fault

    def annotate(self, report: pytest.TestReport, item: pytest.Item, outcome: TaskOutcome) -> None:
        vars(report)["capdrill_outcome"] = outcome.text()

    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        """The pause also stands in for a drill that this worker could not collect."""
        pause = Pause.from_parent(session, name="pause")
        found = {task: item for item in items if (task := task_in(item))}
        items[:] = [*(found.get(task, pause) for task in self.job.tasks), pause]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            usage = {"cpu": cpu_seconds(), "memory": peak_memory()}
            session.config.workeroutput["capdrill_usage"] = usage


class Pause(pytest.Item):
    def runtest(self) -> None:
        pass


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def drill_in(item: pytest.Item) -> Drill | None:
    return drill_of(getattr(item, "function", None))


def task_in(item: pytest.Item) -> Task | None:
    task = getattr(getattr(item, "callspec", None), "params", {}).get("rig")
    return task if isinstance(task, Task) else None
