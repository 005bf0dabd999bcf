"""One target that is being tracked: its releases, its drills, and what it still lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from capdrill.core.jsondata import Json
from capdrill.matrix.spans import Timeline
from capdrill.runner.assemble import mark_of
from capdrill.runner.job import Options, Task
from capdrill.runner.track.choice import ATTEMPTS, Release, again, next_releases
from capdrill.targets.spec import Setup
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import order

MOST_FAILURES = 3


@dataclass
class Followed:
    setup: Setup
    # One for each drill, with no version.
    tasks: Sequence[Task]
    # Those between --since and --until, oldest first.
    versions: Sequence[str]
    # The day of each release that is to be installed as it was.
    days: Mapping[str, str]
    # The newest release, as of the day on which it got a newer engine.
    with_new_engine: Release | None = None
    # Why a version, or one drill of it, gave nothing. It is passed over until the next `track`.
    skipped: dict[tuple[Release, str], str] = field(default_factory=dict)
    drilled: Counter[tuple[Release, str]] = field(default_factory=Counter)
    # By drill: how often it has failed to run since it last ran.
    failures: Counter[str] = field(default_factory=Counter)

    def own_runs(
        self, runs: Sequence[TargetResult], machine: Mapping[str, Json]
    ) -> list[TargetResult]:
        """Those that this run could have made. The store's others are left as they are."""
        setup, first, last = self.setup, order(self.versions[0]), order(self.versions[-1])
        wanted = setup.surface, setup.profile, setup.recipe, setup.target.kind, "scripted"
        return [
            run
            for run in runs
            if (run.surface, run.profile, run.recipe, run.kind, run.model) == wanted
            and (run.platform, run.root) == (machine["platform"], machine["root"])
            and first <= order(run.version) <= last
            and (run.as_of or run.version not in self.days)
        ]

    def lacking(
        self, runs: Sequence[TargetResult], options: Options, *, every: bool, retry: bool
    ) -> dict[Release, list[Task]]:
        """`runs` are its own."""
        found = defaultdict(list)
        # A drill that keeps failing to run would have every release installed in vain.
        for task in (each for each in self.tasks if self.failures[each.drill] < MOST_FAILURES):
            mark = mark_of(options.suite[task.drill], options)
            timelines = {row: Timeline(tuple(_only(row, mark, runs)), {}) for row in task.rows}
            wanted = (self._wanted(task, *each, every, retry) for each in timelines.items())
            for release in dict.fromkeys(each for releases in wanted for each in releases):
                key = release, task.drill
                if key not in self.skipped and self.drilled[key] < ATTEMPTS:
                    found[release].append(replace(task, target=self.at(release).argument))
        return dict(sorted(found.items(), key=lambda each: order(each[0].version)))

    def at(self, release: Release) -> Setup:
        return replace(self.setup, version=release.version)

    def _wanted(
        self, task: Task, row: str, timeline: Timeline, every: bool, retry: bool
    ) -> Iterator[Release]:
        skipped = {release.version for release, drill in self.skipped if drill == task.drill}
        usable = [version for version in self.versions if version not in skipped]
        yield from map(self._dated, next_releases(timeline, row, usable, every=every))
        if new := self.with_new_engine:
            days = [run.as_of for run in timeline.runs if run.version == new.version]
            yield from [new] if days and max(days) < new.as_of else []
        for result in timeline.results if retry else ():
            release = self._dated(again(timeline, result))
            unknown = any(cell.has_unknown and not cell.disputed for cell in result.cells.values())
            yield from [release] if unknown and not self.drilled[release, task.drill] else []

    def _dated(self, release: Release) -> Release:
        return replace(release, as_of=release.as_of or self.days.get(release.version, ""))


def _only(row: str, mark: str, runs: Sequence[TargetResult]) -> Iterator[TargetResult]:
    """The runs that had today's drill, cut down to the row."""
    for run in runs:
        if row in run.cells and run.cells[row].drill == mark:
            yield replace(run, cells={row: run.cells[row]}, not_applicable={})
        elif run.absent_by.get(row) == mark:
            yield replace(run, cells={}, not_applicable={row: run.not_applicable[row]})
