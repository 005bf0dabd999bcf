"""The order in which tasks are dealt to workers."""

from collections.abc import Collection, Sequence

from capdrill.drill.suite import Suite
from capdrill.runner.job import Task


def in_order(
    tasks: Sequence[Task], workers: int, suite: Suite, installing: Collection[str] = ()
) -> list[Task]:
    """The headline rows, then the others. In each, agents that are ready and long drills lead."""

    def tier(task: Task) -> tuple[bool, bool]:
        # Every agent is installed by the time that the headline is done.
        return not task.is_headline, task.is_headline and task.target in installing

    def cost(task: Task) -> float:
        return suite[task.drill].cost

    order = sorted(tasks, key=lambda task: (tier(task), -cost(task), task.target in installing))
    if workers < 2 or len(order) < 2 * workers:
        return order
    # xdist deals each worker two at the start, so pair the longest with the shortest.
    leading = max(2 * workers, sum(tier(task) == tier(order[0]) for task in order))
    pairs = zip(order[:workers], sorted(order[workers:leading], key=cost), strict=False)
    first = [task for pair in pairs for task in pair]
    dealt = {task.key for task in first}
    return first + [task for task in order if task.key not in dealt]
