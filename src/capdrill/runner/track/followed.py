"""One target that is being tracked: its releases, its drills, and what it still lacks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from capdrill.core.jsondata import Json
from capdrill.matrix.diff import Rank
from capdrill.matrix.listing import Listing
from capdrill.matrix.spans import Timeline
from capdrill.runner.assemble import mark_of
from capdrill.runner.job import Options, Task
from capdrill.runner.track.choice import ATTEMPTS, Release, again, next_releases
from capdrill.targets.spec import Setup
from capdrill.truth.folding import drill_of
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
    listing: Listing = field(default_factory=Listing)
    # Releases that came out while the store was tracked. None of them may be passed over.
    new: set[str] = field(default_factory=set)
    # The releases after --until, and the tracked rows that --row or --shard leaves out.
    beyond: Sequence[str] = ()
    other_rows: Collection[str] = ()
    # The newest release, as of the day on which it got a newer engine.
    with_new_engine: Release | None = None
    # Why a version, or one drill of it, gave nothing. It is passed over until the next `track`.
    skipped: dict[tuple[Release, str], str] = field(default_factory=dict)
    drilled: Counter[tuple[Release, str]] = field(default_factory=Counter)
    # By drill: how often it has failed to run since it last ran.
    failures: Counter[str] = field(default_factory=Counter)

    def timeline(self, runs: Sequence[TargetResult], machine: Mapping[str, Json]) -> Timeline:
        """Of the agent's runs, those of this setup and machine, in the range that is tracked."""
        setup, first, last = self.setup, order(self.versions[0]), order(self.versions[-1])
        wanted = setup.surface, setup.profile, setup.target.kind, "scripted"
        own = (
            run
            for run in runs
            if (run.surface, run.profile, run.kind, run.model) == wanted
            and (run.platform, run.root) == (machine["platform"], machine["root"])
            and first <= order(run.version) <= last
        )
        return Timeline(tuple(own), dict.fromkeys(self.versions, ""))

    @property
    def current(self) -> set[str]:
        """The releases that an installer may take today."""
        return {self.versions[-1], self.listing.tags.get("latest", "")}

    def lacking(
        self, whole: Timeline, options: Options, *, every: bool, retry: bool
    ) -> dict[Release, list[Task]]:
        """The drills to run now. Once each change is placed, those that complete a release."""
        if searching := self._lacking(whole, options, (), every, retry):
            return searching
        return self._lacking(whole, options, self._to_complete(whole), every, retry)

    def _to_complete(self, whole: Timeline) -> set[str]:
        """The releases that need every row: those that may be installed or offered as the pin."""
        offered = [version for version in self.versions if version not in self.listing.withdrawn]
        found = self.current | self.new - {run.version for run in whole.runs}
        for last in {self.versions[-1], *_before_losses(whole)}:
            found.update([each for each in offered if order(each) <= order(last)][-1:])
        return found

    def _lacking(
        self, whole: Timeline, options: Options, also: Collection[str], every: bool, retry: bool
    ) -> dict[Release, list[Task]]:
        found = defaultdict(list)
        # A drill that keeps failing to run would have every release installed in vain.
        for task in (each for each in self.tasks if self.failures[each.drill] < MOST_FAILURES):
            mark, wanted = mark_of(options.suite[task.drill], options, self.setup), list[Release]()
            for row in task.rows:
                own = Timeline(tuple(self._own_runs(whole, row, mark)), {})
                wanted += self._wanted(task, row, own, every, retry)
                drilled = {result.version for result in own.results}
                needed = {*also, *_sides(whole, row)} - drilled
                wanted += (self._dated(Release(each)) for each in self.versions if each in needed)
            for release in dict.fromkeys(wanted):
                key = release, task.drill
                if key not in self.skipped and self.drilled[key] < ATTEMPTS:
                    found[release].append(replace(task, target=self.at(release).argument))
        return dict(sorted(found.items(), key=lambda each: order(each[0].version)))

    def _own_runs(self, whole: Timeline, row: str, mark: str) -> Iterator[TargetResult]:
        """Those that count for the row and that this run could have made, cut down to the row."""
        for run in (run for result in whole.results for run in whole.behind(result, row)):
            dated = run.as_of or run.version not in self.days
            if dated and (run.recipe, drill_of(run, row)) == (self.setup.recipe, mark):
                cells = {row: run.cells[row]} if row in run.cells else {}
                absent = {} if cells else {row: run.not_applicable[row]}
                yield replace(run, cells=cells, not_applicable=absent, resumes=None)

    def at(self, release: Release) -> Setup:
        return replace(self.setup, version=release.version)

    def _wanted(
        self, task: Task, row: str, timeline: Timeline, every: bool, retry: bool
    ) -> Iterator[Release]:
        skipped = {release.version for release, drill in self.skipped if drill == task.drill}
        yield from map(
            self._dated, next_releases(timeline, row, self.versions, skipped, every=every)
        )
        if new := self.with_new_engine:
            days = [run.as_of for run in timeline.runs if run.version == new.version]
            yield from [new] if days and max(days) < new.as_of else []
        for result in timeline.results if retry else ():
            release = self._dated(again(timeline, result))
            unknown = any(cell.has_unknown and not cell.disputed for cell in result.cells.values())
            yield from [release] if unknown and not self.drilled[release, task.drill] else []

    def _dated(self, release: Release) -> Release:
        return replace(release, as_of=release.as_of or self.days.get(release.version, ""))


def _before_losses(whole: Timeline) -> Iterator[str]:
    """Each version after which a row got worse or unknown."""
    for row in whole.rows:
        yield from (it.old.version for it in whole.shifts(row) if it.rank is not Rank.GAINED)
        spans = pairwise(whole.spans(row))
        yield from (before.results[-1].version for before, after in spans if after.unknown)


def _sides(whole: Timeline, row: str) -> Iterator[str]:
    """The versions beside a change, where an older drill's result may be what differs."""
    for before, after in pairwise(whole.spans(row)):
        yield from (before.results[-1].version, after.results[0].version)
    # Only the commands that run in it tell whether a new initial mode is less safe.
    for shift in whole.shifts("initial_mode") if row == "auto_run" else ():
        yield from (shift.old.version, shift.new.version) if shift.between == () else ()
