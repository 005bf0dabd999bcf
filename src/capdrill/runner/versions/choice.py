"""The choice of the releases that `track` drills next. It starts nothing.

The choice follows from the store alone, so a run that was stopped goes on where it was. By row:

1. The newest release comes first, and then the oldest.
2. Each release that is newer than all those drilled is drilled, one after the other. Of a long
   backlog, the newest is a new end.
3. Where more than six releases in a row are undrilled, every seventh is drilled.
4. A result that is unknown is tried again.
5. Between two results that differ, the release in the middle is drilled.
6. If there is none, both are drilled again.
7. A result through a gateway gets its direct half, unless the store has that. If the two differ,
   it is drilled again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from capdrill.core.jsondata import Json
from capdrill.matrix.diff import Rank
from capdrill.matrix.history import REPEATS, Timeline
from capdrill.matrix.store_lists import RegistryListing
from capdrill.matrix.through import ThroughPair
from capdrill.runner.job import RunOptions, Task
from capdrill.runner.results import mark_of
from capdrill.runner.versions.walk import ReleaseWalk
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

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class DatedRelease:
    version: str
    # The day of the agent's dependencies. Empty: whatever is usual in this run.
    as_of: str = ""
    # Whether it is the direct half of results through a gateway. The version is then the agent's.
    is_half: bool = False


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
    drilled = set(map(timeline.version_of, timeline.results))
    usable = [version for version in versions if version not in skipped]
    open_versions = [version for version in usable if version not in drilled]
    sample = [*_ends(drilled, usable), *_in_gaps(drilled, versions, skipped)]
    found = [*map(DatedRelease, open_versions if every else sample)]
    found += _to_settle(timeline, row, open_versions)
    return [release for release in dict.fromkeys(found) if release.version in usable]


def again(timeline: Timeline, result: TargetResult) -> DatedRelease:
    """What to install to see a result again. A version's first engine is the one it came with."""
    is_first = result is _engines(timeline, result)[0]
    return DatedRelease(timeline.version_of(result), "" if is_first else result.as_of)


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
        first, last = order(before.drilled[-1]), order(after.drilled[0])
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
    return [each for each in timeline.results if each.setup == result.setup]


def _to_pair(timeline: Timeline, row: str) -> Iterator[DatedRelease]:
    """What the results through a gateway lack to be held against the direct ones."""
    if not (direct := timeline.direct):
        return
    for result in timeline.results:
        half = timeline.direct_half(result, row)
        if _may_clear_up(direct, half, row) if half else _can_recur(timeline, result):
            yield DatedRelease(result.version, result.as_of, is_half=True)
        elif (
            half
            and ThroughPair(half, result).cells[row].differs
            and _needs_repeat(timeline, result, row)
        ):
            yield again(timeline, result)


@dataclass
class Followed:
    """This is one target that is being tracked: its releases, its drills, and what it lacks."""

    setup: TargetSetup
    # One for each drill, with no version.
    tasks: Sequence[Task]
    # Those between --since and --until, oldest first.
    versions: Sequence[str]
    # The day of each release of the agent that is to be installed as it was.
    days: Mapping[str, str]
    listing: RegistryListing = field(default_factory=RegistryListing)
    # Releases that came out while the store was tracked. None of them may be passed over.
    new: set[str] = field(default_factory=set)
    # The releases after --until, and the tracked rows that --row or --shard leaves out.
    beyond: Sequence[str] = ()
    other_rows: Collection[str] = ()
    # The tracked rows that the gateway's file says it cannot ask for, each with the reason.
    not_offered: Mapping[str, str] = field(default_factory=dict)
    # The newest release, as of the day on which it got a newer engine.
    with_new_engine: DatedRelease | None = None
    # Why a version, or one drill of it, gave nothing. It is passed over until the next `track`.
    skipped: dict[tuple[DatedRelease, str], str] = field(default_factory=dict)
    drilled: Counter[tuple[DatedRelease, str]] = field(default_factory=Counter)
    # By drill: how often it has failed to run since it last ran.
    failures: Counter[str] = field(default_factory=Counter)

    @property
    def walk(self) -> ReleaseWalk:
        return ReleaseWalk(self.setup)

    def timeline(self, runs: Sequence[TargetResult], machine: Mapping[str, Json]) -> Timeline:
        """Of the agent's runs, those of this setup and machine, in the range that is tracked."""
        setup, first, last = self.setup, order(self.versions[0]), order(self.versions[-1])
        wanted, walked = (
            (setup.surface, setup.profile, setup.target.kind, "scripted"),
            self.walk.walked,
        )
        here = [
            run
            for run in runs
            if (run.surface, run.profile, run.kind, run.model) == wanted
            and (run.platform, run.root) == (machine["platform"], machine["root"])
        ]
        own = [
            it for it in here if self.walk.has(it) and first <= order(walked.version(it)) <= last
        ]
        # If the agent that is to stay fixed got another engine after all, that begins a new series.
        latest = max(own, key=lambda run: (run.observed_on, run.observed_at), default=None)
        own = [run for run in own if latest and walked.fixed(run) == walked.fixed(latest)]
        direct = Timeline([it for it in here if not it.through], {}) if setup.through else None
        return Timeline(own, dict.fromkeys(self.versions, ""), walked=walked, direct=direct)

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
        found = self.current | self.new - set(map(whole.version_of, whole.runs))
        for last in {self.versions[-1], *_before_losses(whole)}:
            found.update([each for each in offered if order(each) <= order(last)][-1:])
        return found

    def _lacking(
        self, whole: Timeline, options: RunOptions, also: Collection[str], every: bool, retry: bool
    ) -> dict[DatedRelease, list[Task]]:
        found = defaultdict(list)
        # A drill that keeps failing to run would have every release installed in vain.
        for task in (each for each in self.tasks if self.failures[each.drill] < MOST_FAILURES):
            mark = mark_of(options.suite[task.drill], options, self.setup)
            wanted: list[DatedRelease] = []
            for row in task.rows:
                own = self._own_part(whole, row, mark, self.setup)
                wanted += self._wanted(task, row, own, every, retry)
                needed = {*also, *_sides(whole, row)} - set(map(own.version_of, own.results))
                wanted += (
                    self._dated(DatedRelease(each)) for each in self.versions if each in needed
                )
            for release in dict.fromkeys(wanted):
                key = release, task.drill
                if key not in self.skipped and self.drilled[key] < ATTEMPTS:
                    found[release].append(replace(task, target=self.at(release).argument))
        return dict(sorted(found.items(), key=lambda each: order(each[0].version)))

    def _own_part(self, whole: Timeline, row: str, mark: str, setup: TargetSetup) -> Timeline:
        """The runs that count for the row and that this run could have made, cut down to it."""
        runs, wanted = [], (setup.recipe, mark)
        for run in (run for result in whole.results for run in whole.behind(result, row)):
            dated = run.as_of or run.version not in self.days
            if dated and (run.recipe, drill_of(run, row)) == wanted:
                cells, absent = _only(row, run.cells), _only(row, run.not_applicable)
                cut = replace(run, cells=cells, not_applicable=absent, resumes=None)
                runs.append(replace(cut, not_offered=_only(row, run.not_offered)))
        direct = whole.direct and self._own_part(whole.direct, row, mark, setup.direct)
        return Timeline(runs, {}, walked=whole.walked, direct=direct)

    def at(self, release: DatedRelease) -> TargetSetup:
        setup = self.walk.at(release.version)
        return setup.direct if release.is_half else setup

    def own_day(self, release: DatedRelease) -> str:
        """The day on which the agent came out, if it is to be installed as it was."""
        return self.days.get(self.at(release).version or "", "")

    def _wanted(
        self, task: Task, row: str, timeline: Timeline, every: bool, retry: bool
    ) -> Iterator[DatedRelease]:
        skipped = {
            it.version for it, drill in self.skipped if drill == task.drill and not it.is_half
        }
        chosen = next_releases(timeline, row, self.versions, skipped, every=every)
        yield from map(self._dated, [*chosen, *_to_pair(timeline, row)])
        if new := self.with_new_engine:
            days = [run.as_of for run in timeline.runs if run.version == new.version]
            if days and max(days) < new.as_of:
                yield new
        for result in timeline.results if retry else ():
            sides = {self._dated(again(timeline, result)): result}
            if half := timeline.direct_half(result, row):
                sides[DatedRelease(half.version, half.as_of, is_half=True)] = half
            for release, side in sides.items():
                unknown = any(it.has_unknown and not it.disputed for it in side.cells.values())
                if unknown and not self.drilled[release, task.drill]:
                    yield release

    def _dated(self, release: DatedRelease) -> DatedRelease:
        return replace(release, as_of=release.as_of or self.own_day(release))


def _only(row: str, by_row: Mapping[str, Entry]) -> dict[str, Entry]:
    return {row: by_row[row]} if row in by_row else {}


def _before_losses(whole: Timeline) -> Iterator[str]:
    """Each version after which a row got worse or unknown."""
    for row in whole.rows:
        yield from (it.versions[0] for it in whole.shifts(row) if it.rank is not Rank.GAINED)
        spans = pairwise(whole.spans(row))
        yield from (before.drilled[-1] for before, after in spans if after.unknown)


def _sides(whole: Timeline, row: str) -> Iterator[str]:
    """The versions beside a change, where an older drill's result may be what differs."""
    for before, after in pairwise(whole.spans(row)):
        yield from (before.drilled[-1], after.drilled[0])
    # Only the commands that run in it tell whether a new initial mode is less safe.
    if row in ROWS and (other := ROWS[row].traits.read_with):
        for shift in whole.shifts(other):
            if shift.between == ():
                yield from shift.versions
