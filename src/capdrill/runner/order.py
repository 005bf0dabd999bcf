"""The order in which tasks are dealt to workers."""

from collections.abc import Collection, Sequence

from capdrill.drill.suite import Suite
from capdrill.runner.chains import Chain
from capdrill.runner.job import Task


def in_order(chains: Sequence[Chain], suite: Suite, installing: Collection[str] = ()) -> list[Task]:
    """Stage by stage. In each, agents that are ready and long chains lead."""
    earliest = min((task.stage for chain in chains for task in chain), default=0)

    def rank(chain: Chain) -> tuple[int, bool, float]:
        stage = min(task.stage for task in chain)
        # Every agent is installed by the time that the first stage is done.
        must_wait = stage == earliest and chain[0].target in installing
        return stage, must_wait, -sum(suite[task.drill].cost for task in chain)

    return [task for chain in sorted(chains, key=rank) for task in chain]
