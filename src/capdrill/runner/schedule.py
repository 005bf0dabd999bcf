"""The schedule: the one place that decides when a drill starts. It does no I/O and knows no pytest.

It is told what has happened, and asked what may begin. These are all its rules:

1. Drills go stage by stage, and in each the longest first. None begins while one of an earlier
   stage has yet to.
2. A drill waits for the install of its own target. If that fails, it is given up.
3. While a drill of an earlier stage runs, a later one begins only on a core that is free.
4. Once three drills of a target have failed at their first turn, and none has got past it, no
   more begin. If those that still run do no better, the rest are given up.

So it never stalls: with no drill running and no install going, a drill can begin, or one is given
up, or it is over. How many may run at once is the number of workers that ask.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum

from capdrill.drill.suite import Suite
from capdrill.runner.job import Task
from capdrill.truth.rows import HEADLINE, Shape

MOST_FAILURES = 3


class Stage(IntEnum):
    # The headline but for its grid, which takes as long as the other headline rows together.
    QUICK_HEADLINE = 0
    HEADLINE = 1
    REST = 2


class Schedule:
    """With `hurries`, the quick headline rows are a stage of their own, for an earlier table."""

    def __init__(
        self,
        tasks: Sequence[Task],
        suite: Suite,
        *,
        cores: int,
        installing: Collection[str] = (),
        hurries: bool = False,
        fails_fast: bool = True,
    ) -> None:
        self._suite, self._cores = suite, cores
        self._hurries, self._fails_fast = hurries, fails_fast
        self._waiting = sorted(tasks, key=lambda it: (self.stage_of(it), -suite[it.drill].cost))
        self._running: list[Task] = []
        self._installing = set(installing)
        self._failed_installs: dict[str, str] = {}
        # By target and by the task's folder: why its first turn failed, or "" if it worked.
        self._first_turns: dict[str, dict[str, str]] = defaultdict(dict)
        self._tables = [Stage.QUICK_HEADLINE, Stage.HEADLINE] if hurries else [Stage.HEADLINE]

    def stage_of(self, task: Task) -> Stage:
        shapes = {self._suite.rows[row].shape for row in task.rows if row in HEADLINE}
        if self._hurries and shapes - {Shape.GRID}:
            return Stage.QUICK_HEADLINE
        return Stage.HEADLINE if shapes else Stage.REST

    # What has happened

    def install_ended(self, target: str, obstacle: str = "") -> None:
        self._installing.discard(target)
        if obstacle:
            self._failed_installs[target] = obstacle

    def first_turn_ended(self, task: Task, failure: str = "") -> None:
        """A user's drill says nothing about the agent, since it may fail for reasons of its own."""
        if self._fails_fast and self._suite[task.drill].built_in:
            self._first_turns[task.target][task.folder] = failure

    def drill_ended(self, task: Task) -> None:
        """The drill has an outcome or was lost with its worker. Either way it is not run again."""
        self._running.remove(task)

    # What follows from it

    def start_next(self) -> Task | None:
        """The drill for a free worker, which runs from now on. None if the worker has to wait."""
        if not self._waiting:
            return None
        stage = self.stage_of(self._waiting[0])
        crowds_earlier = any(self.stage_of(task) < stage for task in self._running)
        if crowds_earlier and len(self._running) >= self._cores:
            return None
        for task in self._waiting:
            if self.stage_of(task) > stage:
                break
            if task.target not in self._installing and not self._obstacle(task.target):
                self._waiting.remove(task)
                self._running.append(task)
                return task
        return None

    def give_up_hopeless(self) -> list[tuple[Task, str]]:
        """The drills that will never begin, each with the reason. They leave the schedule."""
        idle = {task.target for task in self._waiting} - {task.target for task in self._running}
        reasons = {target: why for target in idle if (why := self._obstacle(target))}
        hopeless = [
            (task, reasons[task.target]) for task in self._waiting if task.target in reasons
        ]
        self._waiting = [task for task in self._waiting if task.target not in reasons]
        return hopeless

    def take_due_table(self) -> Stage | None:
        """The last stage that has become complete, once. None is due when the whole run is."""
        left = map(self.stage_of, (*self._waiting[:1], *self._running))
        unfinished = min(left, default=None)
        if unfinished is None:
            return None
        complete = [stage for stage in self._tables if stage < unfinished]
        del self._tables[: len(complete)]
        return max(complete, default=None)

    def is_running(self, task: Task) -> bool:
        return task in self._running

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def is_over(self) -> bool:
        return not (self._waiting or self._running)

    def _obstacle(self, target: str) -> str:
        """Why no drill of the target may begin, if none may."""
        failures = self._first_turns[target]
        if len(failures) >= MOST_FAILURES and all(failures.values()):
            return failures[min(failures)]
        return self._failed_installs.get(target, "")
