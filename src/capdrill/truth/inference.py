"""Which drilled versions may speak for a row in a version that lacks it.

- observed: the row was drilled in that version. Nothing else counts, even if its cell is unknown.
- between: the nearest versions on both sides that drilled the row agree, with every engine.
- carried: it is newer than all that drilled the row, in the same major, by at most one minor.

Nothing speaks for a version that is older than all. Age is the caller's concern.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from capdrill.truth.answer import Answer, Basis, State
from capdrill.truth.printed import at_version, with_engine
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import place, release_of


class Grounds(NamedTuple):
    basis: Basis
    # If they are neighbours, the older version comes first.
    results: Sequence[TargetResult]

    @property
    def inferred_from(self) -> tuple[str, ...]:
        versions = dict.fromkeys(result.version for result in self.results)
        return () if self.basis == "observed" else tuple(sorted(versions, key=place))


def speaking_for(
    lineage: Sequence[TargetResult], version: str, row: str, engine: str | None = None
) -> Grounds | str:
    """The results that speak for a row's whole cell, or the reason why none do."""

    def whole(result: TargetResult) -> Answer:
        cell = result.cells.get(row)
        return Answer(State.YES, "", cell.value if cell else None, applies=cell is not None)

    grounds = neighbours(lineage, version, row, engine)
    if isinstance(grounds, str) or grounds.basis == "observed":
        return grounds
    return disagreement(grounds, version, row, whole) or grounds


def neighbours(
    lineage: Sequence[TargetResult], version: str, row: str, engine: str | None = None
) -> Grounds | str:
    """The results that would speak for it, if they agree."""
    before, own, after = nearest(lineage, version, row)
    lack = f"{row} was not drilled in {version}"
    if own:
        own = with_engine(own, engine)
        return Grounds("observed", own) if own else f"{lack} with engine {engine}"
    if not before:
        oldest = (
            f", which is older than {after[0].version}, the first in which it was" if after else ""
        )
        return lack + (oldest or ", nor in a version that it can be compared with")
    if not after and not _within_a_minor(before[0].version, version):
        return f"{lack}, which is more than one minor version past {before[0].version}"
    grounds = Grounds("between" if after else "carried", before + after)
    if not with_engine(grounds.results, engine):
        return f"{lack}, nor with engine {engine} in {' or '.join(grounds.inferred_from)}"
    return grounds


def nearest(
    lineage: Sequence[TargetResult], version: str, row: str
) -> tuple[list[TargetResult], list[TargetResult], list[TargetResult]]:
    """Of the results that drilled the row: those just before the version, in it, and just after."""
    drilled = [result for result in lineage if result.drilled(row)]
    own = at_version(drilled, version)
    if own or not release_of(version):
        return [], own, []
    wanted = place(version)
    placed = [(place(result.version), result) for result in drilled if release_of(result.version)]
    last = max((at for at, _ in placed if at < wanted), default=None)
    first = min((at for at, _ in placed if at > wanted), default=None)
    return [r for at, r in placed if at == last], [], [r for at, r in placed if at == first]


def disagreement(
    grounds: Grounds, version: str, row: str, judge: Callable[[TargetResult], Answer]
) -> str:
    """Why neighbours do not speak for the version after all. Empty if they do."""
    lack = f"{row} was not drilled in {version}"
    for result in grounds.results:
        if (cell := result.cells.get(row)) and cell.value is None:
            return f"{lack}, and is unknown in {result.version}: {cell.reason or 'no reason given'}"
    judged = [(result, judge(result)) for result in grounds.results]
    for (old, was), (new, now) in pairwise(judged):
        same_value = was.value == now.value
        if same_value and (was.state, was.applies) == (now.state, now.applies):
            continue
        for result, answer in ((old, was), (new, now)):
            if answer.unknown and answer.applies and (answer.value is None or same_value):
                return f"{lack}, and is unknown in {result.version}: {answer.reason}"
        ends = [
            f"{r.version} with {r.engine}" if old.version == new.version and r.engine else r.version
            for r in (old, new)
        ]
        return f"{lack}, and it changed between {ends[0]} and {ends[1]}"
    return ""


def _within_a_minor(drilled: str, version: str) -> bool:
    old, new = (*release_of(drilled), 0), (*release_of(version), 0)
    return new[0] == old[0] and new[1] <= old[1] + 1
