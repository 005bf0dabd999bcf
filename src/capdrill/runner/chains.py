"""Which drills run one after the other in one sandbox, so that the agent is started less often.

The first of a chain runs as it would alone, so any value of it counts. Of the others only the best
value counts, and anything else is drilled again alone. So a chain begins with a drill that is long
or often finds fault, and whatever cancels, fails or kills comes last.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from capdrill.runner.job import Options, Task

Chain: TypeAlias = Sequence[Task]

# Each goes on in the process that the one before it leaves.
IN_ONE_PROCESS = (
    ("compaction", "images", "provider-error"),
    ("steering", "interrupt"),
    ("model-and-revision-after-restart", "last-turn-after-kill"),
    ("mode-after-restart", "effects-after-kill"),
    ("second-client", "input-across-breaks"),
    ("fork", "interrupt-tool"),
    ("events-and-usage", "model-choice", "provider-retry"),
    ("model-in-fork", "parallel-sessions", "steering-cancel"),
)
# Each begins from a copy of the first conversation.
FROM_ONE_PAST = ("swap-back", "wrong-id", "resume-cwd")

_CHAIN_OF = {drill: chain for chain in (*IN_ONE_PROCESS, FROM_ONE_PAST) for drill in chain}


def chained(tasks: Sequence[Task], options: Options) -> list[Chain]:
    """Every task once. In a chain, each names the drill that it comes after."""
    if options.live or not options.sharing:
        return [[task] for task in tasks]
    groups: dict[object, list[Task]] = {}
    for task in tasks:
        chain = _CHAIN_OF.get(task.drill, task.drill)
        groups.setdefault((task.target, task.repeat, task.rushed, chain), []).append(task)
    return [_linked(group) for group in groups.values()]


def _linked(tasks: list[Task]) -> Chain:
    names = _CHAIN_OF.get(tasks[0].drill, [tasks[0].drill])
    tasks = sorted(tasks, key=lambda task: names.index(task.drill))
    before = ["", *(task.drill for task in tasks)]
    return [replace(task, after=drill) for task, drill in zip(tasks, before, strict=False)]
