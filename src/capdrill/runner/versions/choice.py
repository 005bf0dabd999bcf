"""The choice of the releases that `track` drills next. It starts nothing.

The choice follows from the store alone, so a run that was stopped goes on where it was. By row:

1. The newest release comes first, and then the oldest.
2. Each release that is newer than all those drilled is drilled, one after the other. Of a long
   backlog, the newest is a new end.
3. Where more than six releases in a row are undrilled, every seventh is drilled.
4. A result that is unknown is tried again.
5. Between two results that differ, the release in the middle is drilled.
6. If there is none, both are drilled again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from capdrill.core.jsondata import Json
from capdrill.matrix.diff import Rank
from capdrill.matrix.history import REPEATS, Timeline
from capdrill.matrix.store_lists import RegistryListing
from capdrill.runner.job import RunOptions, Task
from capdrill.runner.results import mark_of
from capdrill.targets.spec import TargetSetup
from capdrill.truth.folding import drill_of
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import ROWS
from capdrill.truth.versions import order

# How often a release is drilled in vain before it is left alone.
ATTEMPTS = 3
LONGEST_BACKLOG = 10
# A fault that lasts for more releases than this is found.
LONGEST_GAP = 6
# How often in a row a drill may fail to run before it is left alone.
MOST_FAILURES = 3


@dataclass(frozen=True)
class DatedRelease:
    version: str
    # The day of its dependencies. Empty: whatever is usual in this run.
    as_of: str = ""


def next_releases(
    timeline: Timeline,
    row: str,
    versions: Sequence[str],
    skipped: Collection[str] = (),
    *,
    every: bool = False,
) -> list[DatedRelease]:
    """The releases to drill now, of `versions`, which are oldest first.

    The timeline has only the runs of this row. Those in `skipped` cannot be drilled.
    """
    drilled = {result.version for result in timeline.results}
    usable = [version for version in versions if version not in skipped]
    open_versions = [version for version in usable if version not in drilled]
    sample = [*_ends(drilled, usable), *_in_gaps(drilled, versions, skipped)]
    found = [*map(DatedRelease, open_versions if every else sample)]
    found += _to_settle(timeline, row, open_versions)
    return [release for release in dict.fromkeys(found) if release.version in usable]


def again(timeline: Timeline, result: TargetResult) -> DatedRelease:
    """What to install to see a result again. A version's first engine is the one it came with."""
    is_first = result is _engines(timeline, result)[0]
    return DatedRelease(result.version, "" if is_first else result.as_of)


def _ends(drilled: set[str], versions: Sequence[str]) -> Iterator[str]:
    if not drilled:
        yield from versions[-1:]
        return
    oldest, newest = min(map(order, drilled)), max(map(order, drilled))
    yield from [version for version in versions if order(version) < oldest][:1]
    newer = [version for version in versions if order(version) > newest]
    yield from newer[-1:] if len(newer) > LONGEST_BACKLOG else newer[:1]


def _in_gaps(drilled: set[str], versions: Sequence[str], skipped: Collection[str]) -> Iterator[str]:
    """The fewest releases that leave no long gap between two drilled ones."""
    places = [at for at, version in enumerate(versions) if version in drilled]
    for last, end in pairwise(places):
        usable = [at for at in range(last + 1, end) if versions[at] not in skipped]
        for at, following in pairwise([*usable, end]):
            if following - last - 1 > LONGEST_GAP:
                yield versions[at]
                last = at


def _to_settle(
    timeline: Timeline, row: str, open_versions: Sequence[str]
) -> Iterator[DatedRelease]:
    doubted = [result for result in timeline.results if _may_clear_up(timeline, result, row)]
    yield from (again(timeline, result) for result in doubted)
    for before, after in pairwise(timeline.spans(row)):
        old, new = sides = before.results[-1], after.results[0]
        if old in doubted or new in doubted:
            continue
        first, last = order(old.version), order(new.version)
        if between := [version for version in open_versions if first < order(version) < last]:
            # A longer gap is split first, at the same releases as for the other rows.
            if len(between) <= LONGEST_GAP:
                yield DatedRelease(between[len(between) // 2])
        else:
            unsure = (side for side in sides if _needs_repeat(timeline, side, row))
            yield from (again(timeline, side) for side in unsure)


def _may_clear_up(timeline: Timeline, result: TargetResult, row: str) -> bool:
    cell = result.cells.get(row)
    unknown = cell is not None and cell.has_unknown and not cell.disputed
    once = unknown and timeline.times_drilled(result, row) < REPEATS
    return once and _can_recur(timeline, result)


def _needs_repeat(timeline: Timeline, result: TargetResult, row: str) -> bool:
    seen = timeline.times_seen(result, row)
    in_vain = timeline.times_drilled(result, row) - seen
    return 0 < seen < REPEATS and in_vain < ATTEMPTS and _can_recur(timeline, result)


def _can_recur(timeline: Timeline, result: TargetResult) -> bool:
    """Without a day to go by, an install gets only the newest of a version's engines."""
    return bool(result.as_of) or result is _engines(timeline, result)[-1]


def _engines(timeline: Timeline, result: TargetResult) -> list[TargetResult]:
    return [each for each in timeline.results if each.version == result.version]


@dataclass
class Followed:
    """This is one target that is being tracked: its releases, its drills, and what it lacks."""

    setup: TargetSetup
    # One for each drill, with no version.
    tasks: Sequence[Task]
    # Those between --since and --until, oldest first.
    versions: Sequence[str]
    # The day of each release that is to be installed as it was.
    days: Mapping[str, str]
    listing: RegistryListing = field(default_factory=RegistryListing)
    # Releases that came out while the store was tracked. None of them may be passed over.
    new: set[str] = field(default_factory=set)
    # The releases after --until, and the tracked rows that --row or --shard leaves out.
    beyond: Sequence[str] = ()
    other_rows: Collection[str] = ()
    # The newest release, as of the day on which it got a newer engine.
    with_new_engine: DatedRelease | None = None
    # Why a version, or one drill of it, gave nothing. It is passed over until the next `track`.
    skipped: dict[tuple[DatedRelease, str], str] = field(default_factory=dict)
    drilled: Counter[tuple[DatedRelease, str]] = field(default_factory=Counter)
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
        self, whole: Timeline, options: RunOptions, *, every: bool, retry: bool
    ) -> dict[DatedRelease, list[Task]]:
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
        self, whole: Timeline, options: RunOptions, also: Collection[str], every: bool, retry: bool
    ) -> dict[DatedRelease, list[Task]]:
        found = defaultdict(list)
        # A drill that keeps failing to run would have every release installed in vain.
        for task in (each for each in self.tasks if self.failures[each.drill] < MOST_FAILURES):
            mark, wanted = (
                mark_of(options.suite[task.drill], options, self.setup),
                list[DatedRelease](),
            )
            for row in task.rows:
                own = Timeline(tuple(self._own_runs(whole, row, mark)), {})
                wanted += self._wanted(task, row, own, every, retry)
                drilled = {result.version for result in own.results}
                needed = {*also, *_sides(whole, row)} - drilled
                wanted += (
                    self._dated(DatedRelease(each)) for each in self.versions if each in needed
                )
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

    def at(self, release: DatedRelease) -> TargetSetup:
        return replace(self.setup, version=release.version)

    def _wanted(
        self, task: Task, row: str, timeline: Timeline, every: bool, retry: bool
    ) -> Iterator[DatedRelease]:
        skipped = {release.version for release, drill in self.skipped if drill == task.drill}
        yield from map(
            self._dated, next_releases(timeline, row, self.versions, skipped, every=every)
        )
        if new := self.with_new_engine:
            days = [run.as_of for run in timeline.runs if run.version == new.version]
            if days and max(days) < new.as_of:
                yield new
        for result in timeline.results if retry else ():
            release = self._dated(again(timeline, result))
            unknown = any(cell.has_unknown and not cell.disputed for cell in result.cells.values())
            if unknown and not self.drilled[release, task.drill]:
                yield release

    def _dated(self, release: DatedRelease) -> DatedRelease:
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
    if row in ROWS and (other := ROWS[row].traits.read_with):
        for shift in whole.shifts(other):
            if shift.between == ():
                yield from (shift.old.version, shift.new.version)
