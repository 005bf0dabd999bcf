"""The tables that a long run shows before its end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from capdrill.matrix.matrix import FEW_ROWS
from capdrill.runner.job import Task
from capdrill.truth.rows import HEADLINE

# auto_run takes as long as the other headline rows together.
_QUICK = frozenset(HEADLINE) - {"auto_run"}


def is_long(tasks: Sequence[Task]) -> bool:
    return len({row for task in tasks for row in task.rows}) > FEW_ROWS


def rushed(tasks: Sequence[Task]) -> list[Task]:
    """For someone who has waited for installs: a first table soon."""
    return [replace(task, rushed=not _QUICK.isdisjoint(task.rows)) for task in tasks]


class EarlyTables:
    def __init__(self, planned: Sequence[Task], has_rush: bool) -> None:
        quick = [task for task in rushed(planned) if task.rushed and has_rush]
        headline = [task for task in planned if task.is_headline]
        self._waiting = [quick, headline] if 0 < len(quick) < len(headline) else [headline]

    def due(self, left: Sequence[Task]) -> Iterator[Sequence[Task]]:
        """The tasks of the fullest table that has become complete, unless the run has too."""
        keys = {task.key for task in left}
        complete = [tasks for tasks in self._waiting if not any(it.key in keys for it in tasks)]
        del self._waiting[: len(complete)]
        yield from complete[-1:] if left else ()
