"""A whole run: plan, install, drill, and write the matrix. An interrupted run is written too."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from capdrill.claims.claim import ClaimSheet
from capdrill.core.errors import Exit, InputError
from capdrill.drill.suite import Suite
from capdrill.install.archive import asking_once
from capdrill.matrix.run_folder import require_replaceable
from capdrill.matrix.through import compare
from capdrill.runner.fingerprint import Fingerprints
from capdrill.runner.hosts import Hosts, hosts_for, sandboxes_folder
from capdrill.runner.installs import Installs
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Job, JobReport, Task
from capdrill.runner.outcome import TaskOutcome, unknown_outcome
from capdrill.runner.output import Clock, OutputFolder, run_record
from capdrill.runner.plan import RunPlan, RunRequest, plan
from capdrill.runner.results import planned_entry, through_entry
from capdrill.runner.reuse import Earlier, drill_entry, read_earlier
from capdrill.runner.schedule import Schedule, Stage
from capdrill.runner.user_commands import read_commands, with_commands
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results


class EarlyView(Protocol):
    """A view is shown the headline rows while many others are still to come."""

    def wants_headline(self, rows: int) -> bool:
        """Whether a run of so many rows is long enough."""

    def headline(self, matrix: Results, is_whole: bool) -> None: ...


@dataclass(frozen=True)
class RunResult:
    matrix: Results
    folder: Path
    interrupted: bool
    sheets: Sequence[ClaimSheet] = ()
    left_out_hazards: bool = False

    @property
    def exit(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        cells = (cell for target in self.matrix.targets for cell in target.cells.values())
        return Exit.UNKNOWN if any(cell.has_unknown for cell in cells) else Exit.OK


def run(request: RunRequest, out: Path, workers: int, view: EarlyView) -> RunResult:
    require_replaceable(out)
    if request.commands and request.options.live:
        raise InputError("--live is not isolated, so it does not go with --commands")
    commands = read_commands(request.commands)
    clock, earlier, planned = Clock(), read_earlier(request.reuse, out), plan(request)
    with (
        orderly_interrupts() as interrupts,
        OutputFolder(out) as output,
        sandboxes_folder() as scratch,
    ):
        hosts = hosts_for(request.remote, request.options, list(planned.setups))
        planned = with_commands(planned, request, commands, hosts.isolation)
        if request.options.live:
            print(_live_notice(planned.tasks, request.options.suite), file=sys.stderr)
            workers = 1  # drills share the user's home, and so its "latest session"
        work = _Run(request, planned, hosts, output)
        try:
            with asking_once(), work.installs:
                if not request.remote:
                    work.install(earlier)
                work.drill(workers, scratch, view)
                if work.plan_second_tries(earlier):
                    work.drill(workers, scratch, None)
        except KeyboardInterrupt:
            work.report.interrupted = True
            work.plan_second_tries(Earlier())  # so that what has shown only once is unknown
        interrupts.hold()
        return work.publish(clock)


class _Run:
    """This is a run as it goes. At any moment, what it holds can be published."""

    def __init__(
        self, request: RunRequest, planned: RunPlan, hosts: Hosts, output: OutputFolder
    ) -> None:
        self._request, self._planned, self._hosts, self._output = request, planned, hosts, output
        self._options = replace(request.options, isolation=hosts.isolation)
        self._fingerprints = Fingerprints(self._options, output.folder)
        self._outcomes: dict[Task, TaskOutcome] = {}
        self.installs = Installs(self._options, on_ready=self._fingerprints.add)
        self.report = JobReport()

    def install(self, earlier: Earlier) -> None:
        """Returns when there is a target to drill, or with --reuse, when all are there."""
        installs = self.installs
        for target in dict.fromkeys(task.target for task in self._remaining()):
            installs.start(self._planned.setups[target])
        # What can be reused depends on the files of the installs.
        while installs.going and (earlier.drills or not self._has_ready_target()):
            installs.wait()
            installs.collect()
        if earlier.drills:
            self._take_over(earlier)
            reused, planned = len(self._outcomes), len(self._planned.tasks)
            print(f"Reusing {reused} of {planned} drills", file=sys.stderr)

    def plan_second_tries(self, earlier: Earlier) -> bool:
        """What a gateway seems to change must show twice. If it does not, the cell is unknown."""
        planned = self._planned
        entries = self._entries(planned.tasks) if self._request.through else {}
        differing = {
            (target, cell.row)
            for target, entry in entries.items()
            if entry.through
            for cell in compare(entries[planned.setups[target].direct.argument], entry)
            if cell.differs
        }
        again = [
            replace(task, repeat=2)
            for task in planned.tasks
            if self._request.repeat == 1 and any((task.target, it) in differing for it in task.rows)
        ]
        self._planned = replace(planned, tasks=list(dict.fromkeys([*planned.tasks, *again])))
        if not again or self.report.interrupted:
            return False
        self._take_over(earlier)
        return True

    def drill(self, workers: int, scratch: Path, view: EarlyView | None) -> None:
        if not (tasks := self._remaining()):
            return
        # Slow to import, and a run that reuses everything does not need it.
        from capdrill.runner.workers import run_job

        rows = {row for task in self._planned.tasks for row in task.rows}
        is_long = view is not None and view.wants_headline(len(rows))
        schedule = Schedule(
            tasks,
            self._options.suite,
            cores=self._hosts.cores,
            installing=self.installs.going,
            # Whoever has waited for installs gets a first table sooner.
            hurries=is_long and self.installs.were_needed,
        )

        def show_table(stage: Stage) -> None:
            shown = [task for task in self._planned.tasks if schedule.stage_of(task) <= stage]
            if view and shown:
                view.headline(Results.of(self._entries(shown).values()), stage is Stage.HEADLINE)

        report = run_job(
            Job(self._options, tasks, str(scratch)),
            schedule,
            workers=workers,
            remote=self._request.remote,
            installs=self.installs,
            on_outcome=self._keep,
            on_table=show_table if is_long else None,
        )
        workers = max(report.workers, self.report.workers)
        self.report = replace(report, workers=workers, usage=self.report.usage + report.usage)

    def publish(self, clock: Clock) -> RunResult:
        planned, entries = self._planned, self._entries(self._planned.tasks)
        setups, fingerprint = planned.setups, self._fingerprints.of
        drills = [
            drill_entry(setups[task.target], entries[task.target], outcome, fingerprint(task))
            for task, outcome in self._outcomes.items()
        ]
        record = run_record(clock, drills, self.report, self._hosts.cores)
        matrix = Results.of(entries.values(), self._request.shard)
        slugs = {target: setups[target].slug(entry.version) for target, entry in entries.items()}
        self._output.publish(matrix, slugs, record)
        return RunResult(
            matrix,
            self._output.folder,
            interrupted=self.report.interrupted,
            sheets=planned.sheets,
            left_out_hazards=planned.left_out_hazards,
        )

    def _entries(self, tasks: Sequence[Task]) -> dict[str, TargetResult]:
        outcomes = defaultdict(list)
        for task in tasks:
            reason = self._obstacle(task.target) or self.report.why_missing
            outcome = self._outcomes.get(task) or unknown_outcome(task, reason, self._options)
            outcomes[task.target].append(outcome)
        planned, options = self._planned, self._options
        entries = {
            target: planned_entry(planned, own, self._hosts.machine, options)
            for target, own in outcomes.items()
            if not planned.setups[target].through
        }
        for target, setup in planned.setups.items():
            if setup.through and (direct := entries.get(setup.direct.argument)):
                entries[target] = through_entry(planned, target, outcomes[target], direct, options)
        return entries

    def _take_over(self, earlier: Earlier) -> None:
        for task in self._remaining() if earlier.drills else ():
            if outcome := earlier.outcome(task, self._fingerprints.of(task)):
                self._keep(outcome)

    def _obstacle(self, target: str) -> str | None:
        return self._planned.obstacles.get(target) or self.installs.obstacles.get(target)

    def _remaining(self) -> list[Task]:
        possible = (task for task in self._planned.tasks if not self._obstacle(task.target))
        return [task for task in possible if task not in self._outcomes]

    def _has_ready_target(self) -> bool:
        return any(task.target not in self.installs.going for task in self._remaining())

    def _keep(self, outcome: TaskOutcome) -> None:
        if outcome.facts:
            self._output.keep(outcome)
        if not self._obstacle(outcome.task.target):
            self._outcomes[outcome.task] = replace(outcome, files={})


def _live_notice(tasks: Sequence[Task], suite: Suite) -> str:
    turns = sum(suite[task.drill].live_turns for task in tasks)
    return (
        f"Live: at most {turns} turns on your own account. "
        "The agent works in a throwaway folder, but is not isolated: it has your home, your "
        "environment and the network."
    )
