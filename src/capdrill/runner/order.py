"""The order in which tasks are dealt to workers."""

from collections.abc import Collection, Sequence

from capdrill.drill.suite import Suite
from capdrill.runner.job import Task


def in_order(tasks: Sequence[Task], suite: Suite, installing: Collection[str] = ()) -> list[Task]:
    """Stage by stage. In each, agents that are ready and long drills lead."""
    earliest = min((task.stage for task in tasks), default=0)

    def rank(task: Task) -> tuple[int, bool, float]:
        # Every agent is installed by the time that the first stage is done.
        must_wait = task.stage == earliest and task.target in installing
        return task.stage, must_wait, -suite[task.drill].cost

    return sorted(tasks, key=rank)
