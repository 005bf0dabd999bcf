"""A whole run: plan, install, drill, and write the matrix."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.claims.records import ClaimSheet
from capdrill.core.errors import Exit, InputError
from capdrill.install.archive import asking_once
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.run_folder import require_replaceable
from capdrill.runner.assemble import assemble
from capdrill.runner.commands_file import read_commands
from capdrill.runner.early import EarlyTables, is_long, rushed
from capdrill.runner.hosts import Hosts, hosts_for
from capdrill.runner.installs import Installs
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Job, Options, Task
from capdrill.runner.live import as_live, notice
from capdrill.runner.outcome import Outcome, as_given, unknown_outcome
from capdrill.runner.output import Output
from capdrill.runner.plan import Plan, Request, plan
from capdrill.runner.readiness import Readiness
from capdrill.runner.reuse import Earlier, read_earlier
from capdrill.runner.run_json import Clock, drill_entry, run_record
from capdrill.runner.suggested import with_commands
from capdrill.sandbox.scratch import scratch_folder
from capdrill.truth.records import TargetResult

# Is given headline rows, and whether they are all that the run has.
OnHeadline = Callable[[Matrix, bool], None]


@dataclass(frozen=True)
class Result:
    matrix: Matrix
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


def run(request: Request, out: Path, workers: int, on_headline: OnHeadline | None = None) -> Result:
    """`on_headline` is called when headline rows are in while many others are still to come."""
    require_replaceable(out)
    if request.commands and request.options.live:
        raise InputError("--live is not isolated, so it does not go with --commands")
    commands = read_commands(request.commands)
    clock, earlier, planned = Clock(), read_earlier(request.reuse, out), plan(request)
    with orderly_interrupts() as interrupts, Output(out) as output, sandboxes_folder() as scratch:
        hosts = hosts_for(request.remote, request.options, list(planned.setups))
        planned = with_commands(planned, commands, hosts.isolation, _origin(request))
        if request.options.live:
            print(notice(planned.tasks, request.options.suite), file=sys.stderr)
            workers = 1  # drills share the user's home, and so its "latest session"
        options = replace(request.options, isolation=hosts.isolation)
        readiness = Readiness(planned, options, out, scratch)
        work = _Work(planned, hosts, options, output, readiness)
        try:
            with asking_once(), Installs(options) as installs:
                if not request.remote:
                    readiness.install((task.target for task in work.remaining()), installs)
                    if earlier.drills:
                        installs.wait_for_all()  # what can be reused depends on their files
                        work.take_over(earlier)
                work.drill(workers, request.remote, scratch, on_headline)
                if not (work.interrupted or work.trouble):
                    installs.wait_for_all()
        except KeyboardInterrupt:
            work.interrupted = True
        interrupts.hold()
        return work.publish(clock, request.shard)


@dataclass
class _Work:
    """A run as it goes. At any moment, what it holds can be published."""

    planned: Plan
    hosts: Hosts
    options: Options
    output: Output
    readiness: Readiness
    outcomes: dict[tuple[str, str, int], Outcome] = field(default_factory=dict)
    workers: int = 0
    usage: list[dict[str, float]] = field(default_factory=list)
    trouble: str = ""
    interrupted: bool = False

    def take_over(self, earlier: Earlier) -> None:
        for task in self.remaining():
            if outcome := earlier.outcome(task, self.readiness.fingerprint(task)):
                self._keep(outcome)
        print(f"Reusing {len(self.outcomes)} of {len(self.planned.tasks)} drills", file=sys.stderr)

    def drill(
        self, workers: int, remote: Sequence[str], scratch: Path, on_headline: OnHeadline | None
    ) -> None:
        if not (tasks := self.remaining()):
            return
        # Slow to import, and a run that reuses everything needs neither.
        from capdrill.runner.progress import Progress
        from capdrill.runner.pytest_run import run_job, workers_for

        on_headline = on_headline if is_long(self.planned.tasks) else None
        has_rush = bool(on_headline) and self.readiness.is_first_run
        job = Job(self.options, rushed(tasks) if has_rush else tasks, shared_folder=str(scratch))
        self.workers = workers_for(job, len(remote) or workers)
        early = EarlyTables(self.planned.tasks, has_rush)
        installing = set(self.readiness.installing)
        with Progress(tasks, self.options.suite, self.workers) as progress:

            def tell_headline() -> None:
                left = self.remaining()
                for shown in early.due(left):
                    if on_headline:
                        with progress.hidden():
                            matrix = Matrix.of(self._entries(shown).values())
                            on_headline(matrix, not any(task.is_headline for task in left))

            def arrived(outcome: Outcome) -> None:
                if outcome.task.target not in self.readiness.obstacles:
                    self._keep(outcome)
                progress.advance(self.planned.setups[outcome.task.target].label, outcome)
                tell_headline()

            tell_headline()
            ended = run_job(job, self.workers, remote[: self.workers], arrived, installing)
        self.usage, self.trouble, self.interrupted = ended.usage, ended.trouble, ended.interrupted

    def publish(self, clock: Clock, shard: tuple[int, int] | None) -> Result:
        setups = self.planned.setups
        entries = self._entries(self.planned.tasks)
        slugs = {target: setups[target].slug(entry.version) for target, entry in entries.items()}
        fingerprint = self.readiness.fingerprint
        drills = [
            drill_entry(setups[t].label, slugs[t], entries[t], each, fingerprint(each.task))
            for (t, _, _), each in self.outcomes.items()
        ]
        record = run_record(clock, drills, self.usage, workers=self.workers, cores=self.hosts.cores)
        matrix = Matrix.of(entries.values(), shard)
        self.output.publish(matrix, slugs, record)
        folder = self.output.folder
        return Result(
            matrix, folder, self.interrupted, self.planned.sheets, self.planned.left_out_hazards
        )

    def _entries(self, tasks: Sequence[Task]) -> dict[str, TargetResult]:
        targets = dict.fromkeys(task.target for task in tasks)
        return {target: self._entry(target, tasks) for target in targets}

    def _entry(self, target: str, tasks: Sequence[Task]) -> TargetResult:
        lost = "the run was interrupted" if self.interrupted else self.trouble
        reason = self.readiness.obstacles.get(target) or lost or "its drill never reported"
        outcomes = [
            self.outcomes.get(task.key) or unknown_outcome(task, reason)
            for task in tasks
            if task.target == target
        ]
        setup = self.planned.setups[target]
        entry = assemble(
            setup,
            outcomes,
            self.hosts.machine,
            self.options,
            self.planned.sheets,
            self.options.suite,
        )
        entry = as_live(entry) if self.options.live else entry
        notes = [*entry.notes, *([f"drilled in the image {entry.image}"] if entry.image else [])]
        if "restore.upgrade" in entry.cells:
            notes.append(f"restore.upgrade is from version {self.options.upgrade_from}")
        out_of_reach = self.planned.out_of_reach[target].items()
        notes += [f"{row} was asked for, and not drilled: {why}" for row, why in out_of_reach]
        rows = {
            row for task in self.planned.elsewhere if task.target == target for row in task.rows
        }
        return replace(entry, notes=tuple(notes), in_other_shards=tuple(sorted(rows)))

    def remaining(self) -> list[Task]:
        obstacles = self.readiness.obstacles
        possible = (task for task in self.planned.tasks if task.target not in obstacles)
        return [task for task in possible if task.key not in self.outcomes]

    def _keep(self, outcome: Outcome) -> None:
        if outcome.facts:
            self.output.keep(outcome)
        self.outcomes[outcome.task.key] = replace(outcome, files={})


def _origin(request: Request) -> list[str]:
    files = {"--commands": request.commands, "--claims": request.claims}
    named = ((flag, as_given(path.resolve())) for flag, paths in files.items() for path in paths)
    return [word for pair in named for word in pair]


@contextmanager
def sandboxes_folder() -> Iterator[Path]:
    """One folder for all sandboxes, which goes even if their workers were killed."""
    with ExitStack() as stack:
        try:
            parent = Path(tempfile.gettempdir())
            folder = stack.enter_context(scratch_folder(parent, "capdrill-run-"))
        except OSError as error:
            raise InputError(f"cannot make a temporary folder: {error}") from None
        os.environ["CAPDRILL_SCRATCH"] = str(folder)
        stack.callback(os.environ.pop, "CAPDRILL_SCRATCH")
        yield folder
