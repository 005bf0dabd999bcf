"""A whole `track`, and what came of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capdrill.core.errors import Exit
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
    # What was tried and gave no value, each with the reason.
    gaps: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Result:
    targets: Sequence[Tracked]
    interrupted: bool = False

    @property
    def exit(self) -> Exit:
        if self.interrupted:
            return Exit.INTERRUPTED
        return Exit.UNKNOWN if any(each.gaps for each in self.targets) else Exit.OK


def track(request: Request, workers: int, cache_bytes: int) -> Result:
    if not request.targets:
        return Result(())
    planned, interrupted = plan(request), False
    unreached = [Tracked(label, gaps=[(label, why)]) for label, why in planned.unreached.items()]
    if not planned.followed:
        return Result(unreached)
    with orderly_interrupts(), sandboxes_folder():
        targets = [each.setup.argument for each in planned.followed]
        hosts = hosts_for(request.remote, request.options, targets)
        try:
            Tracker(request, hosts, workers, cache_bytes).bring_up_to_date(planned.followed)
        except KeyboardInterrupt:
            interrupted = True
    found = []
    for followed in planned.followed:
        timelines = load_timelines(request.store, followed.setup.target.id.lower())
        own = (each for each in timelines if followed.timeline(each.runs, hosts.machine).runs)
        found.append(_tracked(followed, next(own, Timeline((), {}))))
    return Result([*found, *unreached], interrupted)


def _tracked(followed: Followed, timeline: Timeline) -> Tracked:
    rows = {task.drill: task.rows for task in followed.tasks}
    cells = {(release.version, row) for release, drill in followed.drilled for row in rows[drill]}
    shifts = [
        shift
        for row in timeline.rows
        for shift in timeline.shifts(row)
        if {(shift.old.version, row), (shift.new.version, row)} & cells
    ]
    return Tracked(
        followed.setup.label,
        followed.versions,
        followed.drilled.total(),
        len(followed.versions) * len(followed.tasks),
        shifts,
        list(dict.fromkeys(_gaps(followed, timeline, cells))),
    )


def _gaps(
    followed: Followed, timeline: Timeline, cells: set[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    for (release, _), why in followed.skipped.items():
        yield followed.at(release).label, why
    for result in timeline.results:
        for row, cell in result.cells.items():
            if cell.has_unknown and (result.version, row) in cells:
                yield f"{result.label} {row}", cell.reason or "part of it is unknown"
