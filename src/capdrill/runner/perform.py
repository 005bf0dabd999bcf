"""One task, from its rig to its outcome."""

import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.drill.declaration import Drill
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.live import LiveRig
from capdrill.drill.rig import Rig
from capdrill.runner.job import Options, Task
from capdrill.runner.outcome import Outcome, outcome_of
from capdrill.runner.prepare import older_setup, prepare, subject_for
from capdrill.sandbox.isolation import Isolation, Level
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit import Can


def assemble_rig(
    task: Task, drill: Drill, options: Options, stack: ExitStack, compiled: Path | None = None
) -> Rig:
    isolation = options.isolated()
    subject = subject_for(task.target, isolation, options.installed, options.as_of)
    if options.live:
        world = DrillEnvironment(Isolation(Level.PROCESS), (), options.patience, False)
        return LiveRig(stack.enter_context(world), drill, task.rows, subject)
    other, older = subject_for(options.swap_with, isolation), None
    if options.upgrade_from and drill.uses(Can.START_OLDER):
        earlier = older_setup(subject.setup, options.upgrade_from)
        older = prepare(earlier, isolation, as_of=options.as_of)
    mounts = [path for each in (subject, other, older) if each for path in each.installed.mounts]
    world = DrillEnvironment(isolation, mounts, options.patience, drill.breaks, compiled)
    agents = subject, other, older
    return Rig(stack.enter_context(world), drill.rows, task.rows, *agents, task.commands)


def perform(
    task: Task, drill: Drill, rig: Rig, options: Options, function: Callable[[Rig], object]
) -> tuple[Outcome, BaseException | None]:
    """With the fault, if the drill had one. Nothing that such a drill recorded is kept."""
    began, fault = time.monotonic(), None
    try:
        with rig.observing(*drill.rows):
            function(rig)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest's skip and fail are no Exceptions
        fault = error
        rig.step(traceback.format_exc())
        rig.observations.clear()
        whose = "capdrill" if drill.built_in else "the drill"
        rig.give_up(Inconclusive(f"a fault in {whose}: {type(error).__name__}: {error}"))
    figures = {
        "processes": rig.world.log.processes,
        "sessions": rig.world.log.sessions,
        "seconds": time.monotonic() - began,
    }
    return replace(outcome_of(task, drill, rig, options), figures=figures), fault


def cpu_figures(sandbox: Sandbox, children: float) -> dict[str, float]:
    """The worker's children are its tools and its sandbox, unless an engine ran that."""
    inside = 0 if sandbox.isolation.image else sandbox.keeper_cpu + sandbox.agent_cpu
    return {
        "agent_cpu": sandbox.agent_cpu,
        "keeper_cpu": sandbox.keeper_cpu,
        "tool_cpu": max(children - inside, 0),
    }
