"""The progress that a run shows on stderr: a bar on a terminal, and lines in a log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from rich import progress
from rich.console import Console

from capdrill.drill.suite import Suite
from capdrill.runner.job import Task
from capdrill.runner.outcome import TaskOutcome
from capdrill.targets.catalog import find_setup


class TimeLeft:
    """The drills that have ended say how many seconds a unit of cost takes on this machine."""

    def __init__(self, tasks: Sequence[Task], suite: Suite, workers: int) -> None:
        self._costs = {task: suite[task.drill].cost for task in tasks}
        self._workers = workers
        self._seconds = self._paid = 0.0

    def note(self, outcome: TaskOutcome) -> None:
        cost = self._costs.pop(outcome.task, 0)
        if seconds := outcome.figures.get("seconds"):  # one that never began says nothing
            self._seconds += seconds
            self._paid += cost

    def __str__(self) -> str:
        if not (self._paid and self._costs):
            return ""
        busy = min(self._workers, len(self._costs))
        seconds = sum(self._costs.values()) * self._seconds / self._paid / busy
        if seconds >= 90:
            return f"about {seconds / 60:.0f} min left"
        return f"about {max(5, 5 * round(seconds / 5))} s left"


class Progress:
    def __init__(self, tasks: Sequence[Task], suite: Suite, workers: int) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._done, self._total = 0, len(tasks)
        self._labels = {it: find_setup(it).label for it in {task.target for task in tasks}}
        self._left = TimeLeft(tasks, suite, workers)
        self._bar = progress.Progress(
            progress.TextColumn("Drilling"),
            progress.BarColumn(20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=self._total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """The bar makes way while something else is printed on the same terminal."""
        self.__exit__()
        yield
        self.__enter__()

    def advance(self, outcome: TaskOutcome) -> None:
        self._done += 1
        self._left.note(outcome)
        what, left = f"{self._labels[outcome.task.target]} {outcome.task.drill}", str(self._left)
        self._bar.update(self._task, advance=1, description=f"{left}  {what}".lstrip())
        if not self._console.is_terminal:
            took = f"{what} {outcome.figures.get('seconds', 0):.1f} s"
            self._console.print(f"[{self._done}/{self._total}] {took}{left and f', {left}'}")
