"""A batch of `track`: it runs some drills, and puts each outcome in the store as it comes."""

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
from capdrill.runner.installs import Installs
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Job
from capdrill.runner.outcome import DISK_FULL, TaskOutcome
from capdrill.runner.plan import RunPlan
from capdrill.runner.results import assemble, mark_of, through_entry
from capdrill.runner.schedule import Schedule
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
    # By target: the rows that its gateway cannot ask for, and why.
    not_offered: Mapping[str, Mapping[str, str]]

    def run(self) -> Failures:
        """The drills get a process of their own, because pytest can run only once in each."""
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
        # Slow to import, and a store that is up to date does not need it.
        from capdrill.runner.workers import run_job

        job, writer = self.job, _Writer(self)
        failures = {(task.target, task.drill): "" for task in job.tasks}

        def arrived(outcome: TaskOutcome) -> None:
            key = outcome.task.target, outcome.task.drill
            if outcome.facts:
                writer.keep(outcome)
                del failures[key]
            else:  # no agent was started, so nothing was observed
                failures[key] = outcome.reason

        # A store is to have every cell of a broken release too, and nobody waits for a table.
        schedule = Schedule(job.tasks, job.options.suite, cores=len(job.tasks), fails_fast=False)
        with orderly_interrupts(), Installs(job.options) as none:
            report = run_job(
                job,
                schedule,
                workers=self.workers,
                remote=self.remote,
                installs=none,
                on_outcome=arrived,
            )
        if report.interrupted:
            raise KeyboardInterrupt
        return {key: why or report.why_missing for key, why in failures.items()}


class _Writer:
    """A version's drills share one file, which grows as they end."""

    def __init__(self, batch: Batch) -> None:
        self._store, self._options = batch.store, batch.job.options
        self._not_offered = batch.not_offered
        self._outcomes: dict[str, list[TaskOutcome]] = defaultdict(list)
        self._names: dict[str, str] = {}

    def keep(self, outcome: TaskOutcome) -> None:
        if any(seen.reason == DISK_FULL for seen in outcome.evidence.observations):
            raise InputError(f"{DISK_FULL}. Make room, and `track` goes on where it was.")
        target, suite = outcome.task.target, self._options.suite
        outcomes = self._outcomes[target]
        outcomes.append(replace(outcome, files={}))
        setup = find_setup(target)
        run = assemble(setup.direct, outcomes, outcome.facts, self._options, (), suite)
        if setup.through:
            # An install says which agent it is, so the direct half need not have been drilled.
            planned = RunPlan(
                setups={target: setup},
                tasks=(),
                sheets=(),
                obstacles={},
                elsewhere=(),
                out_of_reach={},
                not_offered=self._not_offered,
            )
            run = through_entry(planned, target, outcomes, run, self._options)
        # At random, so that no two machines choose the same.
        name = self._names.setdefault(target, run_name(run, secrets.token_hex(5)))
        drills = {row: each.task.drill for each in outcomes for row in each.task.rows}
        places = {row: f"{PROOFS_FOLDER}/{name}/{drill}" for row, drill in drills.items()}
        if any(row in run.cells for row in outcome.task.rows):
            events = events_in(outcome.files[HISTORY])
            write_proof(outcome.evidence, events, self._store / places[outcome.task.rows[0]])
        cells = {row: replace(cell, evidence=places[row]) for row, cell in run.cells.items()}
        absent_by = {
            row: mark_of(suite[drill], self._options, setup)
            for row, drill in drills.items()
            if row in run.not_applicable or row in run.not_offered
        }
        time = datetime.now(UTC).time().isoformat("seconds")
        run = replace(run, cells=cells, absent_by=absent_by, observed_at=time)
        write_run(self._store, name, run)
