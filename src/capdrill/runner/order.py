"""The order in which tasks are dealt to workers."""

from collections.abc import Collection, Sequence

from capdrill.drill.suite import Suite
from capdrill.runner.chains import Chain
from capdrill.runner.job import Task


def in_order(
    chains: Sequence[Chain], workers: int, suite: Suite, installing: Collection[str] = ()
) -> list[Task]:
    """Stage by stage. In each, agents that are ready and long chains lead."""
    earliest = min((task.stage for chain in chains for task in chain), default=0)

    def tier(chain: Chain) -> tuple[int, bool]:
        # Every agent is installed by the time that the first stage is done.
        stage = min(task.stage for task in chain)
        return stage, stage == earliest and chain[0].target in installing

    def cost(chain: Chain) -> float:
        return sum(suite[task.drill].cost for task in chain)

    rest = sorted(chains, key=lambda it: (tier(it), -cost(it), it[0].target in installing))
    first: list[Task] = []
    # xdist deals each worker two tasks at the start, so a long one is paired with a short one.
    for idle in range(workers if 1 < workers <= len(rest) // 2 else 0, 0, -1):
        first += (longest := rest.pop(0))
        if len(longest) == 1:
            peers = max(2 * idle - 1, sum(tier(chain) == tier(longest) for chain in rest))
            rest.remove(shortest := min(rest[idle - 1 : peers], key=cost))
            first += shortest
    return first + [task for chain in rest for task in chain]
