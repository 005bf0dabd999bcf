"""A whole `track`: it drills what a store lacks, a few versions at a time, until none is left."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from capdrill.core.errors import Exit, Inconclusive
from capdrill.core.untrusted import printable
from capdrill.install import inventory, pruning
from capdrill.install.inventory import CacheEntry
from capdrill.install.spec import AS_RELEASED
from capdrill.matrix.history import Shift, Timeline, tracked
from capdrill.matrix.store import open_store
from capdrill.matrix.walked import Walked
from capdrill.runner.hosts import Hosts, hosts_for, sandboxes_folder
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import Job, RunOptions, Task
from capdrill.runner.outcome import without_secrets
from capdrill.runner.subjects import locate_subjects
from capdrill.runner.versions.batch import Batch
from capdrill.runner.versions.choice import DatedRelease, Followed
from capdrill.runner.versions.track_plan import TrackRequest, plan

# A batch has this many versions at most, since all of them must be in the cache at once.
MOST_VERSIONS = 4
# Above this size of the cache, `track` removes what it has installed itself.
USUAL_CACHE_BYTES = 10 * 10**9


@dataclass(frozen=True)
class Tracked:
    label: str
    walked: Walked = Walked.AGENT
    # Through a gateway: the id of the one whose releases they are.
    owner: str = ""
    versions: Sequence[str] = ()
    # How many were run now, and how many --every runs in an empty store.
    drills: int = 0
    drills_for_every: int = 0
    # Those that involve a version that was drilled now.
    shifts: Sequence[Shift] = ()
    # What gave no value now, or has none in a current or a new release. Each has its reason.
    gaps: Sequence[tuple[str, str]] = ()
    # Cells of older releases that an earlier `track` left unknown.
    old_gaps: Sequence[tuple[str, str]] = ()
    # The releases after --until, and the tracked rows that --row or --shard leaves out.
    beyond: Sequence[str] = ()
    other_rows: Collection[str] = ()


@dataclass(frozen=True)
class TrackResult:
    targets: Sequence[Tracked]
    interrupted: bool = False
    # What was removed from the cache.
    removed: Sequence[CacheEntry] = ()

    @property
    def exit(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return Exit.UNKNOWN if any(each.gaps for each in self.targets) else Exit.OK


def track(request: TrackRequest, workers: int) -> TrackResult:
    if not request.targets:
        return TrackResult(())
    planned, interrupted = plan(request), False
    unreached = [Tracked(label, gaps=[(label, why)]) for label, why in planned.unreached.items()]
    if not planned.followed:
        return TrackResult(unreached)
    with orderly_interrupts(), sandboxes_folder():
        targets = [each.setup.argument for each in planned.followed]
        hosts = hosts_for(request.remote, request.options, targets)
        tracker = Tracker(request, hosts, workers)
        try:
            tracker.bring_up_to_date(planned.followed)
        except KeyboardInterrupt:
            interrupted = True
    found = []
    for followed in planned.followed:
        store, agent = open_store(request.store), followed.setup.target.id.lower()
        runs = followed.timeline(store.runs(agent), hosts.machine).runs
        timelines = tracked(store, agent, followed.walk.walked)
        own = (each for each in timelines if runs and runs[0] in each.runs)
        found.append(tracked_in(followed, next(own, Timeline((), {}))))
    return TrackResult([*found, *unreached], interrupted, tracker.removed)


def tracked_in(followed: Followed, timeline: Timeline) -> Tracked:
    rows = {task.drill: task.rows for task in followed.tasks}
    drilled = (key for key in followed.drilled if not key[0].is_half)
    cells = {(release.version, row) for release, drill in drilled for row in rows[drill]}
    shifts = [
        shift
        for row in timeline.rows
        for shift in timeline.shifts(row)
        if any((version, row) in cells for version in shift.versions)
    ]
    skipped = followed.skipped.items()
    gaps = [(followed.at(release).label, why) for (release, _), why in skipped]
    old_gaps, pressing = [], followed.current | followed.new
    tracked_rows = [row for each in rows.values() for row in each]
    for result, row in product(timeline.results, tracked_rows):
        version = timeline.version_of(result)
        for side in filter(None, (result, timeline.direct_half(result, row))):
            if version in followed.versions and (cell := side.cells.get(row)) and cell.has_unknown:
                gap = f"{side.label} {row}", cell.reason or "part of it is unknown"
                if version in pressing or (version, row) in cells:
                    gaps.append(gap)
                else:
                    old_gaps.append(gap)
    walk = followed.walk
    setups = [walk.at(version) for version in followed.versions]
    every = {side.argument for setup in setups for side in (setup, setup.direct)}
    return Tracked(
        followed.setup.label,
        walked=walk.walked,
        owner=walk.owner.target.id if followed.setup.through else "",
        versions=followed.versions,
        drills=followed.drilled.total(),
        drills_for_every=len(every) * len(followed.tasks),
        shifts=shifts,
        gaps=list(dict.fromkeys(gaps)),
        old_gaps=[gap for gap in dict.fromkeys(old_gaps) if gap not in gaps],
        beyond=followed.beyond,
        other_rows=followed.other_rows,
    )


@dataclass(frozen=True)
class _Lack:
    followed: Followed
    release: DatedRelease
    tasks: Sequence[Task]

    @property
    def as_of(self) -> str | None:
        if not (day := self.release.as_of):
            return None
        return AS_RELEASED if day == self.followed.own_day(self.release) else day

    def skip(self, why: str, drills: Sequence[str]) -> None:
        self.followed.skipped |= {(self.release, drill): why for drill in drills}


class Tracker:
    def __init__(self, request: TrackRequest, hosts: Hosts, workers: int) -> None:
        self._request, self._hosts = request, hosts
        self._options = replace(request.options, isolation=hosts.isolation)
        self._workers = workers
        self._own_installs: set[Path] = set()
        self.removed: list[inventory.CacheEntry] = []

    def bring_up_to_date(self, followed: Sequence[Followed]) -> None:
        while lacks := list(self._lacks(followed)):
            # One job installs all its versions in one way.
            options = replace(self._options, as_of=lacks[0].as_of)
            lacks = [lack for lack in lacks if lack.as_of == options.as_of]
            held: list[Path] = []
            try:
                if self._request.remote:
                    batch = lacks[: max(MOST_VERSIONS, len(self._request.remote))]
                else:
                    batch = list(self._installed(lacks[:MOST_VERSIONS], options, held))
                self._drill(batch, options)
            finally:
                for folder in held:
                    pruning.release(folder)
        if not self._request.remote:
            self._prune()

    def _prune(self, keep: Sequence[Path] = ()) -> bool:
        """Makes room in the cache, and returns whether it is now under its size."""
        size, only = self._request.cache_bytes, None
        if size is None:
            size, only = USUAL_CACHE_BYTES, self._own_installs
        pruned = pruning.prune(size, keep, only)
        self.removed += pruned.removed
        return pruned.size <= size

    def _lacks(self, targets: Sequence[Followed]) -> Iterator[_Lack]:
        store, asked = open_store(self._request.store), self._request
        for followed in targets:
            runs = store.runs(followed.setup.target.id.lower())
            whole = followed.timeline(runs, self._hosts.machine)
            lacking = followed.lacking(whole, self._options, every=asked.every, retry=asked.retry)
            yield from (_Lack(followed, release, tasks) for release, tasks in lacking.items())

    def _installed(
        self, lacks: Sequence[_Lack], options: RunOptions, held: list[Path]
    ) -> Iterator[_Lack]:
        """As many are installed as the cache has room for, and one in any case."""
        for lack in lacks:
            cached = {entry.path for entry in inventory.built(inventory.EntryKind.AGENT)}
            try:
                found = locate_subjects(lack.followed.at(lack.release), options)
            except Inconclusive as error:
                why = without_secrets(str(error), lack.followed.setup.argument, options)
                print(printable(why), file=sys.stderr)
                lack.skip(why, [task.drill for task in lack.followed.tasks])
                continue
            held += filter(None, (each.installed.folder for each in found))
            self._own_installs |= {*held} - cached
            yield lack
            if not self._prune(held):
                return

    def _drill(self, lacks: Sequence[_Lack], options: RunOptions) -> None:
        # Two walks may lack the same direct half.
        if not (tasks := list(dict.fromkeys(task for lack in lacks for task in lack.tasks))):
            return
        request, job = self._request, Job(options, tasks)
        not_offered = {task.target: it.followed.not_offered for it in lacks for task in it.tasks}
        failures = Batch(request.store, job, self._workers, request.remote, not_offered).run()
        for lack in lacks:
            followed = lack.followed
            for task in lack.tasks:
                if why := failures.get((task.target, task.drill)):
                    label = followed.at(lack.release).label
                    print(printable(f"{label} {task.drill}: {why}"), file=sys.stderr)
                    lack.skip(why, [task.drill])
                    followed.failures[task.drill] += 1
                else:
                    followed.drilled[lack.release, task.drill] += 1
                    del followed.failures[task.drill]
