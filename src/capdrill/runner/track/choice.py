"""Which versions to drill next for one row. It starts nothing.

The choice follows from the store alone, so a run that was stopped goes on where it was:

1. The newest release comes first, and then the oldest.
2. Each release that is newer than all those drilled is drilled, one after the other. Of a long
   backlog, the newest is a new end.
3. Where more than six releases in a row are undrilled, every seventh is drilled.
4. A result that is unknown is tried again.
5. Between two results that differ, the release in the middle is drilled.
6. If there is none, both are drilled again.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from capdrill.matrix.spans import REPEATS, Timeline
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import order

# How often a release is drilled in vain before it is left alone.
ATTEMPTS = 3
LONGEST_BACKLOG = 10
# A fault that lasts for more releases than this is found.
LONGEST_GAP = 6


@dataclass(frozen=True)
class Release:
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
) -> list[Release]:
    """The releases to drill now, of `versions`, which are oldest first.

    The timeline has only the runs of this row. Those in `skipped` cannot be drilled.
    """
    drilled = {result.version for result in timeline.results}
    usable = [version for version in versions if version not in skipped]
    open_versions = [version for version in usable if version not in drilled]
    sample = [*_ends(drilled, usable), *_in_gaps(drilled, versions, skipped)]
    found = [*map(Release, open_versions if every else sample)]
    found += _to_settle(timeline, row, open_versions)
    return [release for release in dict.fromkeys(found) if release.version in usable]


def again(timeline: Timeline, result: TargetResult) -> Release:
    """What to install to see a result again. A version's first engine is the one it came with."""
    is_first = result is _engines(timeline, result)[0]
    return Release(result.version, "" if is_first else result.as_of)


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


def _to_settle(timeline: Timeline, row: str, open_versions: Sequence[str]) -> Iterator[Release]:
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
                yield Release(between[len(between) // 2])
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
