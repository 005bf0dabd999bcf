"""What a run shows on stderr while it works: a bar on a terminal, and lines in a log."""

from typing import Self

from rich import progress
from rich.console import Console

from capdrill.runner.outcome import Outcome


class Progress:
    def __init__(self, total: int) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._done, self._total = 0, total
        self._bar = progress.Progress(
            progress.TextColumn("Drilling"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def advance(self, label: str, outcome: Outcome) -> None:
        self._done += 1
        what = f"{label} {outcome.task.drill}"
        self._bar.update(self._task, advance=1, description=what)
        if not self._console.is_terminal:
            seconds = outcome.figures.get("seconds", 0)
            self._console.print(f"[{self._done}/{self._total}] {what} {seconds:.1f} s")
