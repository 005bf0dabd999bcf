"""A matrix or a store, for the commands that take either."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from capdrill.claims.records import ClaimSheet
from capdrill.core.names import Selector
from capdrill.matrix.choosing import NEWEST, newest_of, pin_of, version_for
from capdrill.matrix.file import load_matrix
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.release import Release, Releases
from capdrill.matrix.spans import Timeline, load_timelines
from capdrill.matrix.store import RELEASES
from capdrill.truth.records import TargetResult
from capdrill.truth.store import RUNS_FOLDER, is_store, store_folder
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import DEFAULT_PROFILE

Source: TypeAlias = Matrix | Sequence[Timeline]


def load_source(path: Path) -> Source:
    return load_timelines(path) if is_store(path) else load_matrix(path)


def results_in(source: Source) -> list[TargetResult]:
    """Of a store: one for each version and engine."""
    if isinstance(source, Matrix):
        return list(source.targets)
    return [result for timeline in source for result in timeline.results]


def never_drilled(path: Path, source: Source) -> list[Selector]:
    """What a store tracks, but has no result for: each install failed, or `track` was stopped."""
    if not (folder := store_folder(path)):
        return []
    drilled = {(result.id, result.surface) for result in results_in(source)}
    lists = sorted(Path(folder, RUNS_FOLDER).glob(f"*/*/{RELEASES}"))
    tracked = ((unquote(file.parts[-3]), unquote(file.parts[-2])) for file in lists)
    return [Selector(*each) for each in tracked if each not in drilled]


def newest_drilled(timeline: Timeline) -> TargetResult:
    version = newest_of(result.version for result in timeline.results)
    return [result for result in timeline.results if result.version == version][-1]


def as_newest(source: Source) -> Matrix:
    """Of a store: each setup in the newest version that it drilled, with its newest engine."""
    return source if isinstance(source, Matrix) else Matrix.of(map(newest_drilled, source))


def as_baseline(
    timelines: Sequence[Timeline], targets: Sequence[TargetResult], scope: Scope | None = None
) -> Iterator[Release]:
    """Of a store, for each target: the same version, else the nearest earlier drilled one."""
    for releases in map(Releases, timelines):
        who, versions = _agent(releases.newest), list(releases.drilled)
        chosen = {}
        for target in (each for each in targets if _agent(each) == who):
            earlier = [each for each in versions if order(each) <= order(target.version)]
            results = releases.drilled[earlier[-1] if earlier else versions[0]]
            old = next((each for each in results if each.engine == target.engine), results[-1])
            needed = scope.rows(target, releases.rows) if scope else ()
            chosen[old.version] = releases.release(old, needed, scope.policy.infer if scope else ())
        yield from chosen.values() or [Release.plain(newest_drilled(releases.timeline))]


def results_for(sheet: ClaimSheet, timelines: Sequence[Timeline]) -> list[TargetResult] | str:
    """With every engine, the release that the gate would judge a sheet on. Or why there is none."""
    who = sheet.agent, sheet.surface, sheet.profile or DEFAULT_PROFILE, "real"
    own = [timeline for timeline in timelines if _agent(timeline.runs[0]) == who]
    if not own:
        return f"the store has no results for {sheet.agent} on {sheet.surface}"
    if not (version := version_for(pin_of(sheet) or NEWEST, own)):
        return f"it pins {sheet.version_range}, and the store knows no such release"
    found = [result for result in results_in(own) if result.version == version]
    return found or f"{sheet.agent} was not drilled in {version}"


def _agent(target: TargetResult) -> tuple[str, ...]:
    return target.id, target.surface, target.profile, target.kind
