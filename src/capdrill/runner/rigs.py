"""The rigs of one task. Each try of a drill has a new one, so no value depends on another drill."""

import resource
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from capdrill.drill.declaration import Drill
from capdrill.drill.rig import Rig
from capdrill.runner.fingerprint import digest
from capdrill.runner.job import Job, Task
from capdrill.runner.outcome import Outcome
from capdrill.runner.perform import assemble_rig, cpu_figures, perform
from capdrill.runner.second_try import confirmed, rows_resting_on_errors
from capdrill.sandbox.machine import cpu_seconds


class Rigs:
    """`rig` is the one that is open. Making the first can fail, as an install can."""

    def __init__(self, job: Job, task: Task, drill: Drill) -> None:
        self._job, self._task, self._drill = job, task, drill
        self._stack, self._spent = ExitStack(), Counter[str]()
        self.rig = self._open()

    def perform(self, function: Callable[[Rig], object]) -> tuple[Outcome, BaseException | None]:
        """Returns the drill's outcome, and the exception that it raised, if any."""
        outcome, fault = self._try(function)
        if not self._job.options.live and (rows := rows_resting_on_errors(self._drill, self.rig)):
            self.close()
            self.rig = self._open()
            self._spent["drilled_again"] += 1
            second, fault = self._try(function)
            outcome = confirmed(outcome, second, rows)
        return outcome, fault

    @property
    def figures(self) -> dict[str, float]:
        """What all tries have spent, for run.json. CPU time is known once their rigs are closed."""
        return {name: round(figure, 3) for name, figure in self._spent.items()}

    def close(self) -> None:
        self._stack.close()

    def _try(self, function: Callable[[Rig], object]) -> tuple[Outcome, BaseException | None]:
        outcome, fault = perform(self._task, self._drill, self.rig, self._job.options, function)
        self._spent.update(outcome.figures)
        return outcome, fault

    def _open(self) -> Rig:
        before = cpu_seconds(resource.RUSAGE_CHILDREN)

        def account() -> None:
            rig.world.journal.events.clear()  # now, not whenever the garbage collector comes
            children = cpu_seconds(resource.RUSAGE_CHILDREN) - before
            self._spent.update(cpu_figures(rig.world.sandbox, children))

        with ExitStack() as stack:
            rig = assemble_rig(self._task, self._drill, self._job.options, stack, self._cache())
            self._stack.callback(account)
            self._stack.enter_context(stack.pop_all())
        return rig

    def _cache(self) -> Path | None:
        """The folder for what Node compiles. It lasts for this run, and is this target's own."""
        if self._job.options.sharing and self._job.shared_folder:
            folder = Path(self._job.shared_folder, f"{digest(self._task.target)}.compiled")
            with suppress(OSError):  # another machine does not have the run's folder
                folder.mkdir(exist_ok=True)
                return folder.resolve()
        return None
