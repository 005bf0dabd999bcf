"""Which releases a gate judges, what it infers for them, and when their results are stale.

Results that were asked for in one run are all judged. Of those that were gathered over time, the
gate judges the versions that the policy or the claims pin, and otherwise the one that the registry
calls `latest`, drilled or not. Which versions may speak for another is in `truth.lineage`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from capdrill.claims.claim import HANDSHAKE
from capdrill.core.names import Selector
from capdrill.core.versions import is_tag, pin_admits
from capdrill.matrix.diff import target_of
from capdrill.matrix.gate.findings import FindingKind, GateFinding
from capdrill.matrix.gate.policy import Policy, RequiredTarget
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.history import Timeline, tracked
from capdrill.matrix.judged_claims import is_about
from capdrill.matrix.selection import LATEST, is_exact, pin_of, selects, version_for
from capdrill.matrix.store_lists import tracked_in
from capdrill.truth.folding import merged_cell
from capdrill.truth.lineage import AgeLimit, Backing, Lineage, Unbacked
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results
from capdrill.truth.vocabulary import DEFAULT_PROFILE, weakest_isolation


class Sighting(NamedTuple):
    """Something that a verdict rests on, and the day on which it was seen."""

    day: str
    # It is of a version as it was released, which time does not change.
    lasts: bool = False
    what: str = "observed"
    advice: str = ""


@dataclass(frozen=True)
class JudgedRelease:
    """One version of one target, as the gate judges it."""

    # With its newest engine, and with the inferred cells.
    target: TargetResult
    sightings: tuple[Sighting, ...]
    inferred: Mapping[str, Backing] = field(default_factory=dict)
    # The rows that are needed and lacking, each with the reason.
    lacking: Mapping[str, str] = field(default_factory=dict)
    # The rows that it is expected to have because its other versions do.
    elsewhere: Collection[str] = ()
    earlier_engines: tuple[TargetResult, ...] = ()

    @classmethod
    def as_drilled(cls, target: TargetResult) -> "JudgedRelease":
        return cls(target, (Sighting(target.observed_on),))

    def why_stale(self, policy: Policy, today: date) -> str:
        """Empty if it is fresh. Of several reasons, that of the oldest result is given."""
        limit = AgeLimit(policy.max_age_days, policy.states_age, today)
        for seen in sorted(self.sightings, key=lambda each: (bool(each.advice), each.day)):
            if why := limit.fault(seen.day, seen.lasts):
                return f"{seen.what} on {seen.day}, {why}{seen.advice}"
        return ""


@dataclass(frozen=True)
class ChosenReleases:
    releases: Sequence[JudgedRelease]
    # The policy's targets name the versions that their pins came to.
    scope: Scope
    findings: Sequence[GateFinding] = ()
    shard: tuple[int, int] | None = None


def choose(results: Results, scope: Scope) -> ChosenReleases:
    if results.sparse:
        return _pinned_releases(results, scope)
    if not scope.policy.infer:
        releases = list(map(JudgedRelease.as_drilled, results.targets))
    else:
        targets = _by_target(Timeline(each.runs, {}) for each in results.lineages())
        releases = [each for setups in targets for each in _inferring(setups, scope)]
    return ChosenReleases(releases, scope, shard=results.shard)


def release_at(
    lineage: Lineage, version: str, scope: Scope, elsewhere: Collection[str]
) -> JudgedRelease:
    """A version with its newest engine. If it was never drilled, it begins as the bare setup."""
    drilled = lineage.by_version.get(version)
    target = drilled[-1] if drilled else _undrilled(lineage.results[-1], version)
    release = completed(lineage, target, scope.needed(target, elsewhere), scope.policy.infer)
    return replace(release, elsewhere=elsewhere)


def completed(
    lineage: Lineage, target: TargetResult, needed: Collection[str], infer: Collection[str]
) -> JudgedRelease:
    """A result with each needed row that it lacks inferred, if `infer` accepts the basis."""
    own, inferred, lacking = {}, {}, {}
    for row in sorted(needed):
        if target.drilled(row):
            own[row] = Backing("observed", [target])
            continue
        try:
            backing = lineage.backing(target.version, row)
        except Unbacked as error:
            # Without the row's name, so that the rows with one reason make one entry.
            why = str(error).replace(row, "it", 1)
            lacking[row] = why if infer else f"{why}, so `infer` in the policy would not help"
            continue
        if backing.basis in infer:
            inferred[row] = backing
        else:
            lacking[row] = _why_not_accepted(backing, target)
    engines = lineage.by_version.get(target.version, ())
    return JudgedRelease(
        _with_inferred(target, inferred),
        tuple(dict.fromkeys(_sightings(own | inferred))),
        inferred,
        lacking,
        earlier_engines=tuple(each for each in engines if each is not target),
    )


def _undrilled(newest: TargetResult, version: str) -> TargetResult:
    arguments = list(newest.run_arguments)
    if arguments:
        arguments[0] = f"@{version}".join(arguments[0].rsplit(f"@{newest.version}", 1))
    return replace(
        newest,
        version=version,
        run_arguments=tuple(arguments),
        engine=None,
        cells={},
        not_applicable={},
        not_offered={},
        absent_by={},
        resumes=None,
        in_other_shards=(),
        notes=(),
        note_sources={},
    )


def _with_inferred(target: TargetResult, inferred: Mapping[str, Backing]) -> TargetResult:
    if not inferred:
        return target
    cells, absent = dict(target.cells), dict(target.not_applicable)
    not_offered = dict(target.not_offered)
    levels = {target.isolation} if target.row_names else set()
    for row, (_, results) in inferred.items():
        levels |= {result.isolation for result in results}
        if row in results[0].cells:
            cell = merged_cell([result.cells[row] for result in results])
            # The evidence, and what users claimed on that day, are about the other versions.
            own = tuple(claim for claim in cell.claims if claim.source == HANDSHAKE)
            cells[row] = replace(cell, claims=own, evidence="")
        elif row in results[0].not_offered:
            not_offered[row] = results[0].not_offered[row]
        else:
            absent[row] = results[0].not_applicable[row]
    target = replace(target, cells=cells, not_applicable=absent, not_offered=not_offered)
    return replace(target, isolation=weakest_isolation(levels))


def _sightings(backings: Mapping[str, Backing]) -> Iterator[Sighting]:
    for row, backing in backings.items():
        for result, day, lasts in backing.dates(row):
            if backing.basis == "observed":
                yield Sighting(day, lasts)
            else:
                yield Sighting(day, lasts, f"it is inferred from {result.version}, observed")


def _why_not_accepted(backing: Backing, target: TargetResult) -> str:
    if backing.basis == "observed":
        engines = ", ".join(str(result.engine) for result in backing.results)
        return f"it was not drilled with {target.engine}, only with {engines}"
    return (
        f"it was not drilled in {target.version}. With `infer: [{backing.basis}]`, the policy "
        f"would accept inference from {' and '.join(backing.inferred_from)}"
    )


def _by_target(timelines: Iterable[Timeline]) -> list[list[Timeline]]:
    """A policy cannot name a platform or a user, so those are setups of one target."""
    groups = defaultdict(list)
    for timeline in timelines:
        groups[target_of(timeline.newest)].append(timeline)
    return list(groups.values())


def _inferring(setups: Sequence[Timeline], scope: Scope) -> Iterator[JudgedRelease]:
    """Every version of one run, and those that are pinned and can be inferred from them."""

    def release(timeline: Timeline, version: str, elsewhere: Collection[str]) -> JudgedRelease:
        # One run ages as a whole, however its versions were installed.
        found = release_at(timeline, version, scope, elsewhere)
        own = [Sighting(result.observed_on) for result in timeline.by_version.get(version, ())]
        rows = [seen._replace(lasts=False) for seen in found.sightings]
        return replace(found, sightings=(*own, *rows))

    for each in setups:
        yield from (release(each, version, ()) for version in each.by_version)
    drilled = {version for each in setups for version in each.by_version}
    pins = _pins(setups[0].newest, scope)
    wanted = {version_for(pin, setups) for pin in pins if not is_tag(pin)}
    for version in sorted(wanted - drilled - {""}):
        found = (release(each, version, each.row_names) for each in setups)
        yield from (each for each in found if each.inferred)


def _pinned_releases(results: Results, scope: Scope) -> ChosenReleases:
    # A live run that was added must not stand in for a scripted one.
    targets = [
        [each for each in setups if each.newest.model != "live"] or setups
        for setups in _by_target(tracked(results))
    ]
    scope = replace(scope, policy=_with_versions(scope.policy, targets))
    chosen, findings = [], []
    for setups in targets:
        for version, floats in _versions(setups, scope).items():
            releases = _speaking(setups, version, scope)
            chosen += [_as_of_last_look(each, setups) if floats else each for each in releases]
            judged = {release.target.lineage for release in releases}
            for newest in (each.results[-1] for each in setups):
                if newest.lineage not in judged and scope.names(newest):
                    user = " as root" if newest.root else ""
                    says = f"not judged: it was not drilled on {newest.platform}{user}"
                    findings.append(
                        GateFinding(FindingKind.NOTE, says, _undrilled(newest, version))
                    )
    # What a policy or claims name is missed by name. The lists do not say what a gateway drove.
    if not (scope.policy.targets or scope.sheets or results.gateways):
        findings += _never_drilled(results)
    return ChosenReleases(chosen, scope, findings)


def _never_drilled(results: Results) -> Iterator[GateFinding]:
    """What is tracked, but has no result: each install failed, or `track` was stopped."""
    drilled = {(run.id, run.surface) for run in results.runs()}
    for listed in tracked_in(Path(results.folder)):
        if listed not in drilled:
            says = f"{Selector(*listed)} is tracked, but no release of it was drilled"
            yield GateFinding(FindingKind.MISSING, says)


def _entries(target: TargetResult, policy: Policy) -> list[RequiredTarget]:
    return [each for each in policy.targets if selects(replace(each.target, version=None), target)]


def _pins(target: TargetResult, scope: Scope) -> list[str]:
    """The policy's pins, the claims' pins that those do not meet, and `latest` for want of one."""
    listed = [each.target.version for each in _entries(target, scope.policy)]
    pinned = [version for version in listed if version]
    about = (sheet for sheet in scope.sheets if sheet.enabled and is_about(sheet, target))
    claimed = [
        pin
        for pin in map(pin_of, about)
        if pin and not any(is_tag(pin) or pin_admits(pin, version) for version in pinned)
    ]
    if not claimed and (None in listed or not pinned):
        return [*pinned, LATEST]
    return [*pinned, *claimed]


def _with_versions(policy: Policy, targets: Sequence[Sequence[Timeline]]) -> Policy:
    """The policy with `codex@latest`, a range and `1.8` made the release that they stand for."""
    entries = []
    for entry in policy.targets:
        unpinned, pin = replace(entry.target, version=None), entry.target.version
        own = [each for setups in targets for each in setups if selects(unpinned, each.newest)]
        if pin and (version := version_for(pin, own)):
            chosen = replace(entry.target, version=version)
            entries.append(replace(entry, target=chosen, floats=not is_exact(pin)))
        else:
            entries.append(entry)
    return replace(policy, targets=tuple(entries))


def _versions(setups: Sequence[Timeline], scope: Scope) -> dict[str, bool]:
    """The versions to judge, each with whether a new release could take its place."""
    target = setups[0].newest
    floating = {each.target.version for each in _entries(target, scope.policy) if each.floats}
    found: dict[str, bool] = {}
    for pin in _pins(target, scope):
        if version := version_for(pin, setups):
            found[version] = found.get(version, False) or not is_exact(pin) or pin in floating
    return found or {version_for(LATEST, setups): True}


def _speaking(setups: Sequence[Timeline], version: str, scope: Scope) -> list[JudgedRelease]:
    """The setups that have something to say of a version. One stands for all if none has."""
    found = [(each, release_at(each, version, scope, each.row_names)) for each in setups]
    ready = [
        release
        for each, release in found
        if version in each.by_version or (release.inferred and not release.lacking)
    ]
    if ready:
        return ready
    _, best = max(found, key=lambda it: (len(it[1].inferred), len(it[0].by_version)))
    return [best] if _is_asked_for(best.target, scope) else []


def _is_asked_for(target: TargetResult, scope: Scope) -> bool:
    """Claims also speak of an agent's other profiles and of ACP v2, but do not need them."""
    own = ((each.agent, each.surface, each.profile or DEFAULT_PROFILE) for each in scope.sheets)
    by_claims = scope.sheets and not scope.policy.targets
    named = not by_claims or (target.id, target.surface, target.profile) in own
    return scope.requires(target) and named


def _as_of_last_look(release: JudgedRelease, setups: Sequence[Timeline]) -> JudgedRelease:
    """A store that is no longer tracked must not vouch for today's newest release."""
    drilled = (run.observed_on for each in setups for run in each.runs)
    # Where the registry's tags choose the release, a run that was added later does not.
    day = setups[0].checked if setups[0].listing.tags else max(setups[0].checked, *drilled)
    advice = ". A newer one may be out: track again, or pin this version"
    look = Sighting(day, False, "it is the newest release in a store that was last tracked", advice)
    return replace(release, sightings=(*release.sightings, look))
