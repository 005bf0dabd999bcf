"""Runs some drills, and puts each outcome in the store as it comes."""

import multiprocessing
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.matrix.evidence import HISTORY, events_in
from capdrill.matrix.proof import write_proof
from capdrill.matrix.store import PROOFS_FOLDER, run_name, write_run
from capdrill.runner.assemble import assemble, mark_of
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Job, Options
from capdrill.runner.outcome import DISK_FULL, Outcome
from capdrill.sandbox.machine import die_with_parent
from capdrill.targets.catalog import find_setup

# By target and drill: why it left nothing in the store.
Failures = Mapping[tuple[str, str], str]


@dataclass(frozen=True)
class Batch:
    store: Path
    job: Job
    workers: int
    # An ssh address for each worker, if they are on other machines.
    remote: Sequence[str]

    def run(self) -> Failures:
        """In a process of its own, because pytest can run only once in each."""
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), die_with_parent)
        try:
            return pool.submit(self._run_here).result()
        except BrokenProcessPool:
            raise InputError("the process that ran the drills was killed") from None
        finally:
            # After a signal to this process alone, the other has not heard of it.
            for child in multiprocessing.active_children():
                child.kill()
            pool.shutdown()

    def _run_here(self) -> Failures:
        # Slow to import, and a store that is up to date needs neither.
        from capdrill.runner.progress import Progress
        from capdrill.runner.pytest_run import run_job, workers_for

        tasks, writer = self.job.tasks, _Writer(self.store, self.job.options)
        failures = {(task.target, task.drill): "" for task in tasks}
        workers = workers_for(self.job, len(self.remote) or self.workers)
        with orderly_interrupts(), Progress(tasks, self.job.options.suite, workers) as progress:

            def arrived(outcome: Outcome) -> None:
                key = outcome.task.target, outcome.task.drill
                if outcome.facts:
                    writer.keep(outcome)
                    del failures[key]
                else:  # no agent was started, so nothing was observed
                    failures[key] = outcome.evidence.observations[0].reason
                progress.advance(find_setup(outcome.task.target).label, outcome)

            ended = run_job(self.job, workers, self.remote[:workers], arrived)
        if ended.interrupted:
            raise KeyboardInterrupt
        silent = ended.trouble or "its drill never reported"
        return {key: why or silent for key, why in failures.items()}


class _Writer:
    """A version's drills share one file, which grows as they end."""

    def __init__(self, store: Path, options: Options) -> None:
        self._store, self._options = store, options
        self._outcomes: dict[str, list[Outcome]] = defaultdict(list)
        self._names: dict[str, str] = {}

    def keep(self, outcome: Outcome) -> None:
        if any(seen.reason == DISK_FULL for seen in outcome.evidence.observations):
            raise InputError(f"{DISK_FULL}. Make room, and `track` goes on where it was.")
        target, suite = outcome.task.target, self._options.suite
        outcomes = self._outcomes[target]
        outcomes.append(replace(outcome, files={}))
        setup = find_setup(target)
        run = assemble(setup, outcomes, outcome.facts, self._options, (), suite)
        # At random, so that no two machines choose the same.
        name = self._names.setdefault(target, run_name(run, secrets.token_hex(5)))
        drills = {row: each.task.drill for each in outcomes for row in each.task.rows}
        places = {row: f"{PROOFS_FOLDER}/{name}/{drill}" for row, drill in drills.items()}
        if any(row in run.cells for row in outcome.task.rows):
            events = events_in(outcome.files[HISTORY])
            write_proof(outcome.evidence, events, self._store / places[outcome.task.rows[0]])
        cells = {row: replace(cell, evidence=places[row]) for row, cell in run.cells.items()}
        absent_by = {
            row: mark_of(suite[drills[row]], self._options, setup) for row in run.not_applicable
        }
        time = datetime.now(UTC).time().isoformat("seconds")
        run = replace(run, cells=cells, absent_by=absent_by, observed_at=time)
        write_run(self._store, name, run)
