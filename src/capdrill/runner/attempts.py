"""The attempts at one task: each has a new sandbox and rig, so no value depends on another drill.

An error may be the agent's rule, or a mishap. So a value that rests on one gets a second try, and
stands only if that agrees. Each repeat of --repeat is a task of its own, compared in `results`.
A drill that provokes errors sees each twice itself, with `drill.once_more`.
"""

import resource
import time
import traceback
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Observation, Proof
from capdrill.drill.declaration import Drill
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.live import LiveRig
from capdrill.drill.rig import Rig
from capdrill.runner.job import Job, Task
from capdrill.runner.outcome import TaskOutcome, outcome_of, tidy
from capdrill.runner.subjects import subjects_for
from capdrill.sandbox.isolation import Isolation, Level
from capdrill.sandbox.machine import cpu_seconds
from capdrill.surfaces.kit import Can
from capdrill.truth.folding import agree
from capdrill.truth.records import Cell


class Attempts:
    """`rig` is that of the present attempt. Making the first can fail, as an install can."""

    def __init__(self, job: Job, task: Task, drill: Drill) -> None:
        self.drill = drill
        self._job, self._task = job, task
        self._stack, self._spent = ExitStack(), Counter[str]()
        self.rig = self._open()

    def perform(
        self, function: Callable[[Rig], object]
    ) -> tuple[TaskOutcome, BaseException | None]:
        """Returns the drill's outcome, and the exception that it raised, if any."""
        outcome, fault = self._attempt(function)
        if rows := self._rows_resting_on_errors():
            self.close()
            self.rig = self._open()
            self._spent["drilled_again"] += 1
            second, fault = self._attempt(function)
            outcome = _confirmed(outcome, second, rows)
        return outcome, fault

    @property
    def figures(self) -> dict[str, float]:
        """What all attempts have spent, for run.json. CPU time is known after `close`."""
        return {name: round(figure, 3) for name, figure in self._spent.items()}

    def close(self) -> None:
        self._stack.close()

    def _open(self) -> Rig:
        before = cpu_seconds(resource.RUSAGE_CHILDREN)
        with ExitStack() as stack:
            rig = self._new_rig(stack)
            self._stack.callback(self._account_for, rig.world, before)
            self._stack.enter_context(stack.pop_all())
        return rig

    def _new_rig(self, stack: ExitStack) -> Rig:
        task, drill, options = self._task, self.drill, self._job.options
        upgrades = bool(options.upgrade_from) and drill.uses(Can.START_OLDER)
        subjects = subjects_for(task.target, options, with_older=upgrades)
        if options.live:
            world = DrillEnvironment(
                Isolation(Level.PROCESS), (), options.patience, watches_breaks=False
            )
            return LiveRig(stack.enter_context(world), drill, task.rows, subjects.main)
        world = DrillEnvironment(
            options.isolated(),
            subjects.mounts,
            subjects.patience(options),
            watches_breaks=drill.breaks,
            compiled=self._job.compile_cache(task.target),
        )
        return Rig(
            stack.enter_context(world),
            declared=drill.rows,
            wanted=task.rows,
            subject=subjects.main,
            other=subjects.other,
            older=subjects.older,
            turns_stand_alone=drill.turns_stand_alone,
            commands=task.commands,
            gateway=subjects.gateway,
        )

    def _attempt(
        self, function: Callable[[Rig], object]
    ) -> tuple[TaskOutcome, BaseException | None]:
        """Nothing is kept of what a drill recorded before it raised an exception."""
        rig, began, fault = self.rig, time.monotonic(), None
        try:
            with rig.observing(*self.drill.rows):
                function(rig)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest's skip and fail are no Exceptions
            fault = error
            rig.step(traceback.format_exc())
            rig.observations.clear()
            whose = "capdrill" if self.drill.built_in else "the drill"
            rig.give_up(Inconclusive(f"a fault in {whose}: {type(error).__name__}: {error}"))
        log, seconds = rig.world.log, time.monotonic() - began
        self._spent.update(
            {"processes": log.processes, "sessions": log.sessions, "seconds": seconds}
        )
        return outcome_of(self._task, self.drill, rig, self._job.options), fault

    def _rows_resting_on_errors(self) -> list[str]:
        """A user's drill is left out, since its fixtures may not bear a second call."""
        errors, drill = self.rig.world.log.errors, self.drill
        if not (errors and drill.built_in) or drill.repeats_errors or self._job.options.live:
            return []

        def rests(seen: Observation) -> bool:
            if seen.value is None:
                return not (seen.applies or seen.never_resumes)
            return any((proof.event, proof.excerpt) in errors for proof in seen.proofs)

        return [row for row, seen in self.rig.observations.items() if rests(seen)]

    def _account_for(self, world: DrillEnvironment, children_before: float) -> None:
        """The worker's children are its tools and its sandbox, unless an engine ran that."""
        world.journal.events.clear()  # now, not whenever the garbage collector comes
        sandbox = world.sandbox
        children = cpu_seconds(resource.RUSAGE_CHILDREN) - children_before
        inside = 0 if sandbox.isolation.image else sandbox.keeper_cpu + sandbox.agent_cpu
        self._spent.update(
            {
                "agent_cpu": sandbox.agent_cpu,
                "keeper_cpu": sandbox.keeper_cpu,
                "tool_cpu": max(children - inside, 0),
            }
        )


def _confirmed(first: TaskOutcome, second: TaskOutcome, rows: Collection[str]) -> TaskOutcome:
    """The first try, whose evidence shows the error. A row stands if the second agrees with it."""
    pairs = zip(first.evidence.observations, second.evidence.observations, strict=True)
    observations = tuple(_compared(one, other) if one.row in rows else one for one, other in pairs)
    return replace(first, evidence=replace(first.evidence, observations=observations))


def _compared(one: Observation, other: Observation) -> Observation:
    if (one.value, one.applies) == (other.value, other.applies):
        again = Proof("A second try, in a new sandbox, gave the same")
        return replace(one, proofs=(*one.proofs, again)) if one.applies else one
    cell = agree([Cell(each.value, started=each.started) for each in (one, other)])
    causes = "".join(f" ({each.reason})" for each in (one, other) if each.value is None)
    reason = f"after an error of the agent's, {cell.reason or 'a second try differed'}{causes}"
    return replace(one, value=cell.value, reason=tidy(reason), applies=True, started=cell.started)
