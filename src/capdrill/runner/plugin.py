"""The pytest plugin. It gives each drill its rig, in isolation, under capdrill or bare pytest.

An overclaim fails its test, and an unknown is an error. The matrix is built from the outcome
that each report carries, never from whether the test passed.
"""

import gc
import resource
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from capdrill.core.claims import ClaimSheet, Verdict
from capdrill.core.errors import Inconclusive, InputError
from capdrill.inputs.claims import read_claims
from capdrill.inputs.claims.naming import Naming
from capdrill.results.matrix import Cell
from capdrill.rig.drill import Drill, drill_of
from capdrill.rig.findings import NotApplicable
from capdrill.rig.live import LiveRig
from capdrill.rig.rig import Rig
from capdrill.rig.world import World
from capdrill.runner.assemble import assemble
from capdrill.runner.job import DEFAULT_TARGETS, Job, Options, Task, tasks_for
from capdrill.runner.noticeboard import Noticeboard
from capdrill.runner.outcome import Outcome, outcome_of, unknown_outcome
from capdrill.runner.plan import naming_for
from capdrill.runner.prepare import older_setup, prepare, subject_for
from capdrill.runner.record import own_usage
from capdrill.system.cache import require_cache
from capdrill.system.isolation import Isolation, Level
from capdrill.system.machine import cpu_seconds, die_with_parent
from capdrill.system.sandbox import Sandbox
from capdrill.targets.catalog import find_setup

JOB = pytest.StashKey[Job]()
SHEETS = pytest.StashKey[list[ClaimSheet]]()
OUTCOME = pytest.StashKey[Outcome]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("capdrill")
    group.addoption("--target", action="append", help="A target to drill. May be repeated.")
    group.addoption("--claims", action="append", help="A file or folder of claims to judge.")
    group.addoption("--capdrill-job", help="The whole job as JSON, as `capdrill run` passes it.")


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput") and config.getoption("capdrill_job"):
        die_with_parent()  # its sandboxes then see their sockets close
        gc.freeze()  # what has been imported stays, so collections need not look at it


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["capdrill_usage"] = own_usage()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if drill := drill_of(metafunc.function):
        tasks = [task for task in _job(metafunc.config).tasks if task.drill == drill.name]
        names = [task.target + (f"#{task.repeat}" if task.repeat > 1 else "") for task in tasks]
        metafunc.parametrize("task", tasks, ids=names)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Under `capdrill run`, exactly the job's tasks, in the job's order."""
    if config.getoption("capdrill_job"):
        place = {task.key: at for at, task in enumerate(_job(config).tasks)}
        found = {place[task.key]: item for item in items if (task := _task_of(item))}
        items[:] = [found[at] for at in sorted(found)]


@pytest.fixture
def rig(request: pytest.FixtureRequest, task: Task) -> Iterator[Rig]:
    job, drill = _job(request.config), drill_of(request.function)
    assert drill
    children_cpu = cpu_seconds(resource.RUSAGE_CHILDREN)
    with ExitStack() as stack:
        try:
            if reason := Noticeboard(job.noticeboard, task.target).hopeless():
                raise Inconclusive(reason)
            rig = _assemble_rig(task, drill, job.options, stack)
        except (Inconclusive, InputError, OSError) as error:
            request.node.stash[OUTCOME] = unknown_outcome(task, str(error))
            raise pytest.fail.Exception(f"unknown: {error}", pytrace=False) from None
        yield rig
    rig.world.journal.events.clear()  # now, not whenever the garbage collector comes
    if request.session.exitstatus == pytest.ExitCode.INTERRUPTED:
        return
    outcome = request.node.stash[OUTCOME]
    cpu = _cpu_figures(rig.world.sandbox, cpu_seconds(resource.RUSAGE_CHILDREN) - children_cpu)
    request.node.stash[OUTCOME] = replace(outcome, figures={**outcome.figures, **cpu})
    observations = outcome.evidence.observations
    if unknown := [seen for seen in observations if seen.applies and Cell(seen.value).has_unknown]:
        pytest.fail("\n".join(f"{s.row} is unknown: {s.reason}" for s in unknown), pytrace=False)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    task, drill = _task_of(pyfuncitem), drill_of(pyfuncitem.function)
    if not (task and drill):
        return None
    rig, job, began = pyfuncitem.funcargs["rig"], _job(pyfuncitem.config), time.monotonic()
    assert isinstance(rig, Rig)
    pyfuncitem.stash[OUTCOME] = unknown_outcome(task, "a fault in capdrill: no result was made")
    with rig.observing(*drill.rows):
        try:
            pyfuncitem.function(rig)
        except (Inconclusive, NotApplicable):
            raise
        except Exception as error:
            rig.step(traceback.format_exc())
            raise Inconclusive(f"a fault in capdrill: {error!r}") from error
    outcome = outcome_of(task, drill, rig, job.options)
    pyfuncitem.stash[OUTCOME] = replace(outcome, figures=_figures(rig, began))
    failure = None if rig.world.made_contact else outcome.evidence.observations[0].reason
    Noticeboard(job.noticeboard, task.target).post(task.folder, failure)
    _fail_overclaims(rig, outcome, job.options, pyfuncitem.config.stash[SHEETS])
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "teardown" and OUTCOME in item.stash:
        # xdist sends a report's attributes to the controller, if they are plain text.
        vars(report)["capdrill_outcome"] = item.stash[OUTCOME].text()
        del item.stash[OUTCOME]
    return report


def _job(config: pytest.Config) -> Job:
    if JOB not in config.stash:
        try:
            if text := config.getoption("capdrill_job"):
                job, naming = Job.parse(text), Naming()
            else:
                setups = list(map(find_setup, config.getoption("target") or DEFAULT_TARGETS))
                naming = naming_for(setups, Naming())
                tasks = [task for setup in setups for task in tasks_for(setup, Options())]
                job = Job(Options(), tasks, config.getoption("claims") or ())
            config.stash[SHEETS] = read_claims(map(Path, job.claims), naming)
            require_cache()
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        config.stash[JOB] = job
    return config.stash[JOB]


def _task_of(item: pytest.Item) -> Task | None:
    task = getattr(getattr(item, "callspec", None), "params", {}).get("task")
    return task if isinstance(task, Task) else None


def _assemble_rig(task: Task, drill: Drill, options: Options, stack: ExitStack) -> Rig:
    isolation = options.isolated()
    subject = subject_for(task.target, isolation, options.installed)
    if options.live:
        world = stack.enter_context(World(Isolation(Level.PROCESS), (), options.patience, False))
        return LiveRig(world, task.rows, subject, drill.live_turns)
    other, older = subject_for(options.swap_with, isolation), None
    if options.upgrade_from and "restore.upgrade" in task.rows:
        older = prepare(older_setup(subject.setup, options.upgrade_from), isolation)
    mounts = [path for each in (subject, other, older) if each for path in each.installed.mounts]
    world = stack.enter_context(World(isolation, mounts, options.patience, drill.breaks))
    return Rig(world, task.rows, subject, other, older)


def _figures(rig: Rig, began: float) -> dict[str, float]:
    return {
        "seconds": round(time.monotonic() - began, 2),
        "processes": sum(len(driver.processes) for driver in rig.world.drivers),
    }


def _cpu_figures(sandbox: Sandbox, children: float) -> dict[str, float]:
    """The worker's children are its tools and its sandbox, unless an engine ran that."""
    inside = 0 if sandbox.isolation.image else sandbox.keeper_cpu + sandbox.agent_cpu
    return {
        "agent_cpu": round(sandbox.agent_cpu, 3),
        "keeper_cpu": round(sandbox.keeper_cpu, 3),
        "tool_cpu": round(max(children - inside, 0), 3),
    }


def _fail_overclaims(
    rig: Rig, outcome: Outcome, options: Options, sheets: list[ClaimSheet]
) -> None:
    options = replace(options, isolation=rig.world.sandbox.isolation.level)
    entry = assemble(rig.setup, [outcome], outcome.facts, options, sheets)
    broken = [
        f"{row} is overclaimed: {claim.source} says {claim.value}. {claim.note}"
        for row, cell in entry.cells.items()
        for claim in cell.claims
        if claim.verdict is Verdict.OVERCLAIMED
    ]
    if broken:
        pytest.fail("\n".join(broken), pytrace=False)
