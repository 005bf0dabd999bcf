"""The hooks of a pytest session that has drills in it.

The matrix is built from the outcome that each report carries, never from whether the test passed.
"""

import gc
import inspect
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from capdrill.claims.files import read_claims
from capdrill.claims.naming import Naming
from capdrill.claims.records import ClaimSheet
from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.untrusted import one_line, printable
from capdrill.drill.declaration import Drill, drill_of
from capdrill.drill.rig import Rig
from capdrill.drill.suite import Suite, load_suite
from capdrill.runner.admission import admitted
from capdrill.runner.assemble import assemble
from capdrill.runner.fail_fast import FailFast
from capdrill.runner.job import DEFAULT_TARGETS, Job, Options, Task, tasks_for
from capdrill.runner.launch import end_safe_path
from capdrill.runner.outcome import Outcome, unknown_outcome
from capdrill.runner.plan import naming_for
from capdrill.runner.rigs import Rigs
from capdrill.runner.run_json import own_usage
from capdrill.sandbox.cache import require_cache
from capdrill.sandbox.machine import die_with_parent
from capdrill.targets.catalog import find_setup
from capdrill.truth.records import Cell, Verdict
from capdrill.truth.rows import describe

RIGS = pytest.StashKey[Rigs]()
OUTCOME = pytest.StashKey[Outcome]()
VALUES = pytest.StashKey[list[str]]()


class DrillSession:
    """`capdrill run` passes a job. Under the user's own pytest, the options say what to drill."""

    def __init__(self, config: pytest.Config) -> None:
        text = config.getoption("capdrill_job")
        own = Job(Options(isolation=config.getoption("capdrill_isolation")), ())
        self._job, self._has_job = Job.parse(text) if text else own, bool(text)
        self._sheets: list[ClaimSheet] = []
        targets = () if text else config.getoption("capdrill_target") or DEFAULT_TARGETS
        with _as_usage_error():
            self._setups = list(map(find_setup, dict.fromkeys(targets)))
            require_cache()
            if not text:
                own.options.isolated()  # one error, and not one for each drill
            if self._job.options.drills:
                load_suite(*self._job.options.drills)  # for the paths that their imports need
        if text and hasattr(config, "workerinput"):
            die_with_parent()  # its sandboxes then see their sockets close
            end_safe_path()
            gc.freeze()  # what has been imported stays, so collections need not look at it

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Without a task, pytest would skip it. It gets the reasons instead, and fails on those."""
        drill, options = drill_of(metafunc.function), self._job.options
        assert drill
        tasks = [task for task in self._job.tasks if task.drill == drill.name]
        tasks += (task for one in self._setups for task in tasks_for(one, options, Suite((drill,))))
        obstacles = [
            f"{setup.label} cannot have the row {row}: {why}"
            for setup in self._setups
            for row in drill.rows
            if (why := drill.obstacle(row, options.features_of(setup), options.live))
        ]
        for obstacle in obstacles if tasks or drill.built_in else ():
            warnings.warn(pytest.PytestWarning(printable(obstacle)), stacklevel=1)
        names = [" ".join(map(str, task.key)) if self._has_job else task.target for task in tasks]
        given: Sequence[Task | str] = tasks or ["\n".join(obstacles)]
        metafunc.parametrize("rig", given, ids=names or ["no target"], indirect=True)

    def pytest_collection_modifyitems(
        self, session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if self._has_job:  # exactly the job's tasks, in the job's order
            place = {task.key: at for at, task in enumerate(self._job.tasks)}
            found = {place[task.key]: item for item in items if (task := _task_of(item))}
            items[:] = [found[at] for at in sorted(found)]
            if hasattr(config, "workerinput"):
                from capdrill.runner.scheduling import Pause  # only where there are workers

                items.append(Pause.from_parent(session, name="pause"))
            return
        drills = {item: drill for item in items if (drill := _drill_of(item))}
        # The built-in suite has drills for every surface, so some never apply.
        idle = [item for item, drill in drills.items() if drill.built_in and not _task_of(item)]
        config.hook.pytest_deselected(items=idle)
        items[:] = [item for item in items if item not in idle]
        naming = naming_for(self._setups, Naming(rows=Suite(tuple(drills.values())).rows))
        with _as_usage_error():
            self._sheets = read_claims(map(Path, config.getoption("capdrill_claims") or ()), naming)

    def rig(self, request: pytest.FixtureRequest) -> Iterator[Rig]:
        item, drill = request.node, _drill_of(request.node)
        if not (drill and (task := _task_of(item))):
            pytest.fail(printable(request.param), pytrace=False)
        with ExitStack() as stack:
            try:
                if len(item.callspec.params) > 1:
                    raise Inconclusive("a row has one value, so its drill cannot be parametrized")
                stack.enter_context(admitted(self._job.shared_folder, task))
                if reason := FailFast(self._job.shared_folder, task.target).reason_to_stop():
                    raise Inconclusive(reason)
                rigs = stack.enter_context(closing(Rigs(self._job, task, drill)))
            except (Inconclusive, InputError, OSError) as error:
                outcome = item.stash[OUTCOME] = unknown_outcome(task, str(error))
                scrubbed = outcome.evidence.observations[0].reason
                raise pytest.fail.Exception(f"unknown: {scrubbed}", pytrace=False) from None
            item.stash[RIGS] = rigs
            yield rigs.rig
            del item.stash[RIGS]
        if request.session.exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        outcome = item.stash[OUTCOME]
        item.stash[OUTCOME] = replace(outcome, figures=rigs.figures)
        seen = outcome.evidence.observations
        if unknown := [each for each in seen if each.applies and Cell(each.value).has_unknown]:
            reasons = (f"{each.row} is unknown: {each.reason}" for each in unknown)
            pytest.fail("\n".join(reasons), pytrace=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        task, drill = _task_of(pyfuncitem), _drill_of(pyfuncitem)
        if not drill:
            return None
        if not (task and isinstance(rig := pyfuncitem.funcargs["rig"], Rig)):
            pytest.fail("another fixture named rig hides capdrill's", pytrace=False)
        wanted = inspect.signature(pyfuncitem.function).parameters
        fixtures = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}
        rigs = pyfuncitem.stash[RIGS]
        outcome, fault = rigs.perform(lambda rig: pyfuncitem.obj(**fixtures | {"rig": rig}))
        pyfuncitem.stash[OUTCOME] = outcome
        if drill.built_in:  # the user's may fail for reasons of their own
            made_contact = rigs.rig.made_contact
            failure = None if made_contact else outcome.evidence.observations[0].reason
            FailFast(self._job.shared_folder, task.target).post(task.folder, failure)
        if fault:
            raise fault
        if not self._has_job:
            self._judge_claims(pyfuncitem, drill, rig, outcome)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and _drill_of(item):
            cause = getattr(call.excinfo.value, "msg", None) or call.excinfo.exconly()
            reason = f"the drill did not run: {one_line(cause)}"
            if call.excinfo.errisinstance(pytest.skip.Exception):
                reason = f"a drill cannot be skipped: {one_line(cause)}"
                report.outcome, report.longrepr = "failed", reason
            if call.when != "call" and vars(report).pop("wasxfail", None) is not None:
                report.outcome = "failed"  # a broken claim can be expected, an unknown cannot
            if (task := _task_of(item)) and OUTCOME not in item.stash:
                item.stash[OUTCOME] = unknown_outcome(task, reason)
        if call.when == "teardown" and OUTCOME in item.stash:
            # xdist sends a report's attributes to the controller, if they are plain text.
            if self._has_job:
                vars(report)["capdrill_outcome"] = item.stash[OUTCOME].text()
            vars(report)["capdrill_values"] = item.stash.get(VALUES, [])
            del item.stash[OUTCOME]
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["capdrill_usage"] = own_usage()

    def _judge_claims(self, item: pytest.Item, drill: Drill, rig: Rig, outcome: Outcome) -> None:
        options = replace(self._job.options, isolation=rig.world.sandbox.isolation.level)
        suite = Suite((drill,))
        entry = assemble(rig.setup, [outcome], outcome.facts, options, self._sheets, suite)
        found = {row: describe(cell.value) for row, cell in entry.cells.items()}
        found |= {row: f"does not apply: {why}" for row, why in entry.not_applicable.items()}
        item.stash[VALUES] = [one_line(f"{entry.label} {row}: {it}") for row, it in found.items()]
        broken = [
            f"{row} is overclaimed: {claim.source} says {claim.value}. {claim.note}"
            for row, cell in entry.cells.items()
            for claim in cell.claims
            if claim.verdict is Verdict.OVERCLAIMED
        ]
        if broken:
            pytest.fail("\n".join(broken), pytrace=False)


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def _drill_of(item: pytest.Item) -> Drill | None:
    return drill_of(getattr(item, "function", None))


def _task_of(item: pytest.Item) -> Task | None:
    task = getattr(getattr(item, "callspec", None), "params", {}).get("rig")
    return task if isinstance(task, Task) else None
