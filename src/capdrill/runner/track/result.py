"""A whole `track`, and what came of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from capdrill.core.errors import Exit
from capdrill.install.inventory import Entry
from capdrill.matrix.spans import Shift, Timeline, load_timelines
from capdrill.runner.hosts import hosts_for
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.run import sandboxes_folder
from capdrill.runner.track.followed import Followed
from capdrill.runner.track.plan import Request, plan
from capdrill.runner.track.tracker import Tracker


@dataclass(frozen=True)
class Tracked:
    label: str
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
class Result:
    targets: Sequence[Tracked]
    interrupted: bool = False
    # What was removed from the cache.
    removed: Sequence[Entry] = ()

    @property
    def exit(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return Exit.UNKNOWN if any(each.gaps for each in self.targets) else Exit.OK


def track(request: Request, workers: int) -> Result:
    if not request.targets:
        return Result(())
    planned, interrupted = plan(request), False
    unreached = [Tracked(label, gaps=[(label, why)]) for label, why in planned.unreached.items()]
    if not planned.followed:
        return Result(unreached)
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
        timelines = load_timelines(request.store, followed.setup.target.id.lower())
        own = (each for each in timelines if followed.timeline(each.runs, hosts.machine).runs)
        found.append(tracked_in(followed, next(own, Timeline((), {}))))
    return Result([*found, *unreached], interrupted, tracker.removed)


def tracked_in(followed: Followed, timeline: Timeline) -> Tracked:
    rows = {task.drill: task.rows for task in followed.tasks}
    cells = {(release.version, row) for release, drill in followed.drilled for row in rows[drill]}
    shifts = [
        shift
        for row in timeline.rows
        for shift in timeline.shifts(row)
        if {(shift.old.version, row), (shift.new.version, row)} & cells
    ]
    skipped = followed.skipped.items()
    gaps = [(followed.at(release).label, why) for (release, _), why in skipped]
    old_gaps, pressing = [], followed.current | followed.new
    tracked_rows = [row for each in rows.values() for row in each]
    for result in (each for each in timeline.results if each.version in followed.versions):
        for row in tracked_rows:
            if (cell := result.cells.get(row)) and cell.has_unknown:
                gap = f"{result.label} {row}", cell.reason or "part of it is unknown"
                if result.version in pressing or (result.version, row) in cells:
                    gaps.append(gap)
                else:
                    old_gaps.append(gap)
    return Tracked(
        followed.setup.label,
        followed.versions,
        followed.drilled.total(),
        len(followed.versions) * len(followed.tasks),
        shifts,
        list(dict.fromkeys(gaps)),
        old_gaps,
        followed.beyond,
        followed.other_rows,
    )
