"""The rig of one worker: a new one for each task, or the one that the task before it left."""

import resource
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Observation
from capdrill.drill.declaration import Drill
from capdrill.drill.findings import is_best
from capdrill.drill.rig import Rig
from capdrill.runner.chains import FROM_ONE_PAST
from capdrill.runner.fingerprint import digest
from capdrill.runner.job import Job, Task
from capdrill.runner.outcome import Outcome
from capdrill.runner.perform import assemble_rig, cpu_figures, perform
from capdrill.runner.second_try import confirmed, rows_resting_on_errors
from capdrill.sandbox.machine import cpu_seconds

_NO_CPU = dict.fromkeys(("agent_cpu", "keeper_cpu", "tool_cpu"), 0)


def _is_flawless(seen: Observation, drill: Drill) -> bool:
    """A caveat means a weaker trial, and an earlier drill may be the cause of that."""
    return is_best(seen, drill.rows[seen.row]) and not (seen.reason or seen.untried)


class Rigs:
    def __init__(self, job: Job) -> None:
        self._job, self._stack = job, ExitStack()
        self._followed = {(task.target, task.after, task.repeat) for task in job.tasks}
        self._rig: Rig | None = None
        # The tasks that have run on it.
        self._earlier: list[Task] = []
        # What has been spent and not yet reported. CPU time is known once a sandbox has closed.
        self._spent = Counter[str]()
        self._children_cpu = 0.0

    def open(self, task: Task, drill: Drill) -> Rig:
        last = self._earlier[-1].key if self._earlier else None
        if self._rig and last == (task.target, task.after, task.repeat):
            self._rig.take_up(drill, task.rows)
            return self._rig
        self.close()
        self._children_cpu = cpu_seconds(resource.RUSAGE_CHILDREN)
        self._rig = assemble_rig(task, drill, self._job.options, self._stack, self._cache(task))
        self._rig.handover.wants_past = task.drill in FROM_ONE_PAST and task.key in self._followed
        return self._rig

    def perform(
        self, task: Task, drill: Drill, function: Callable[[Rig], object]
    ) -> tuple[Outcome, BaseException | None]:
        """On the rig that is open. After another drill, only the best values are believed."""
        assert self._rig
        options = self._job.options

        def once(rig: Rig) -> tuple[Outcome, BaseException | None]:
            outcome, fault = perform(task, drill, rig, options, function)
            self._spent.update(outcome.figures)
            return outcome, fault

        def again() -> tuple[Outcome, BaseException | None]:
            self.close()
            self._spent["drilled_again"] += 1
            return once(self.open(task, drill))

        outcome, fault = once(self._rig)
        seen = outcome.evidence.observations
        if self._earlier and not all(_is_flawless(each, drill) for each in seen):
            outcome, fault = again()
        if not options.live and (rows := rows_resting_on_errors(drill, self._rig)):
            second, fault = again()
            outcome = confirmed(outcome, second, rows)
        return replace(outcome, figures={"after": [each.drill for each in self._earlier]}), fault

    @property
    def made_contact(self) -> bool:
        return bool(self._rig and self._rig.world.made_contact)

    def finish(self, task: Task) -> dict[str, float]:
        """Keeps the rig if the next task can use it. Returns the figures for run.json."""
        if task.key in self._followed and self._can_hand_on(task):
            self._earlier.append(task)
        else:
            self.close()
        spent, self._spent = _NO_CPU | self._spent, Counter()
        return {name: round(figure, 3) for name, figure in spent.items()}

    def close(self) -> None:
        rig, self._rig, self._earlier = self._rig, None, []
        self._stack.close()
        if rig:
            rig.world.journal.events.clear()  # now, not whenever the garbage collector comes
            children = cpu_seconds(resource.RUSAGE_CHILDREN) - self._children_cpu
            self._spent.update(cpu_figures(rig.world.sandbox, children))

    def _can_hand_on(self, task: Task) -> bool:
        with suppress(Inconclusive):
            if self._rig:
                handover = self._rig.handover
                return handover.has_past if task.drill in FROM_ONE_PAST else handover.keep_agent()
        return False

    def _cache(self, task: Task) -> Path | None:
        """For what Node compiles. It lasts for this run, and no other target can write to it."""
        if self._job.options.sharing and self._job.shared_folder:
            folder = Path(self._job.shared_folder, f"{digest(task.target)}.compiled")
            with suppress(OSError):  # another machine does not have the run's folder
                folder.mkdir(exist_ok=True)
                return folder.resolve()
        return None
