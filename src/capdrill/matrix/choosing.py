"""Which releases a gate judges.

Of a matrix: all of its targets. Of a store, for each target: the versions that the policy or the
claims pin, and otherwise the one that the registry calls `latest`, drilled or not.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from capdrill.claims.records import ClaimSheet
from capdrill.core.versions import is_tag, picked, pin_admits, same_version
from capdrill.matrix.gate.findings import FindingKind, GateFinding
from capdrill.matrix.gate.policy import Policy, RequiredTarget
from capdrill.matrix.gate.scope import Scope
from capdrill.matrix.judged_claims import is_about
from capdrill.matrix.listing import Listing
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.release import Dated, Release, Releases
from capdrill.matrix.selection import selects
from capdrill.matrix.spans import Timeline, timelines_of
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import is_prerelease, order, release_of
from capdrill.truth.vocabulary import DEFAULT_PROFILE

NEWEST = "latest"


@dataclass(frozen=True)
class Choice:
    releases: Sequence[Release]
    # The policy's targets name the versions that their pins came to.
    scope: Scope
    findings: Sequence[GateFinding] = ()
    shard: tuple[int, int] | None = None


def in_matrix(matrix: Matrix, scope: Scope) -> Choice:
    if not scope.policy.infer:
        return Choice([Release.plain(each) for each in matrix.targets], scope, (), matrix.shard)
    chosen = []
    for setups in _by_target(timelines_of(matrix.targets), in_store=False):
        chosen += [release_at(each, version, scope) for each in setups for version in each.drilled]
        drilled = {version for each in setups for version in each.drilled}
        pins = _pins(setups[0].newest, scope.policy, scope.sheets)
        wanted = {version_for(pin, _timelines(setups)) for pin in pins if not is_tag(pin)}
        for version in sorted(wanted - drilled - {""}):
            found = (release_at(each, version, scope) for each in setups)
            chosen += [release for release in found if release.inferred]
    return Choice(chosen, scope, (), matrix.shard)


def in_store(timelines: Sequence[Timeline], scope: Scope) -> Choice:
    targets = _by_target(timelines)
    scope = replace(scope, policy=_with_versions(scope.policy, targets))
    chosen, findings = [], []
    for setups in targets:
        for version, is_newest in _versions(setups, scope).items():
            releases = _speaking(setups, version, scope)
            chosen += [_as_of_last_look(r, setups) if is_newest else r for r in releases]
            judged = {release.target.lineage for release in releases}
            for each in setups:
                if each.newest.lineage not in judged and scope.names(each.newest):
                    user = " as root" if each.newest.root else ""
                    says = f"not judged: it was not drilled on {each.newest.platform}{user}"
                    findings.append(GateFinding(FindingKind.NOTE, says, each.result(version)))
    return Choice(chosen, scope, findings)


def release_at(releases: Releases, version: str, scope: Scope) -> Release:
    target = releases.result(version)
    needed = scope.needed(target, releases.elsewhere(version))
    release = releases.release(target, needed, scope.policy.infer)
    if not releases.in_store and target.row_names:  # a matrix ages as a whole
        return replace(release, dates=(*Release.plain(target).dates, *release.dates))
    return release


def newest_of(versions: Iterable[str]) -> str:
    """Installers pass over pre-releases."""
    return max(versions, key=lambda each: (not is_prerelease(each), order(each), each), default="")


def version_for(pin: str, timelines: Sequence[Timeline]) -> str:
    """The release that an installer takes for a pin. Empty if none is known in its range.

    A version or a tag that is not known stands for itself, and so has no results.
    """
    known = {version for each in timelines for version in (*each.releases, *each.versions)}
    listing = timelines[0].listing if timelines else Listing()
    tags = {NEWEST: newest_of(known), **listing.tags}
    if pin in known:
        return pin
    if pin in tags or is_tag(pin):
        return tags.get(pin, pin)
    same = newest_of(version for version in known if same_version(pin, version))
    if same or _is_exact(pin):
        return same or pin
    return picked(pin, known, tags[NEWEST], listing.withdrawn)


def _by_target(timelines: Iterable[Timeline], in_store: bool = True) -> list[list[Releases]]:
    """A policy cannot name a platform or a user, so those are setups of one target."""
    groups = defaultdict(list)
    for timeline in timelines:
        run = timeline.runs[0]
        groups[run.id, run.surface, run.profile, run.kind].append(Releases(timeline, in_store))
    if not in_store:
        return list(groups.values())
    # A live run that was added must not stand in for a scripted one.
    scripted = (
        [each for each in group if each.newest.model != "live"] for group in groups.values()
    )
    return [some or group for some, group in zip(scripted, groups.values(), strict=True)]


def _timelines(setups: Sequence[Releases]) -> list[Timeline]:
    return [each.timeline for each in setups]


def pin_of(sheet: ClaimSheet) -> str | None:
    return None if sheet.any_version else sheet.version_range or sheet.version


def _entries(target: TargetResult, policy: Policy) -> list[RequiredTarget]:
    return [each for each in policy.targets if selects(replace(each.target, version=None), target)]


def _pins(target: TargetResult, policy: Policy, sheets: Sequence[ClaimSheet]) -> list[str]:
    listed = [each.target.version for each in _entries(target, policy)]
    pinned = [version for version in listed if version]
    about = (sheet for sheet in sheets if sheet.enabled and is_about(sheet, target))
    claimed = [
        pin
        for pin in map(pin_of, about)
        if pin and not any(is_tag(pin) or pin_admits(pin, version) for version in pinned)
    ]
    unpinned = not claimed and (None in listed or not pinned)
    return [*pinned, *claimed, *[NEWEST] * unpinned]


def _is_exact(pin: str) -> bool:
    return bool(release_of(pin)) and not ({*pin} & {*" *|,<>"} or ".x" in pin.lower())


def _with_versions(policy: Policy, targets: Sequence[Sequence[Releases]]) -> Policy:
    """So that `codex@latest`, a range and `1.8` select the release that they stand for."""
    entries = []
    for entry in policy.targets:
        unpinned, pin = replace(entry.target, version=None), entry.target.version
        own = [r.timeline for setups in targets for r in setups if selects(unpinned, r.newest)]
        version = pin and version_for(pin, own)
        chosen = replace(entry.target, version=version or pin)
        entries.append(replace(entry, target=chosen, floats=bool(version and _floats(pin))))
    return replace(policy, targets=tuple(entries))


def _floats(pin: str | None) -> bool:
    """Whether a new release could change what it stands for."""
    return not (pin and _is_exact(pin))


def _versions(setups: Sequence[Releases], scope: Scope) -> dict[str, bool]:
    """Each with whether it is chosen only for being the newest."""
    target, timelines = setups[0].newest, _timelines(setups)
    floating = {each.target.version for each in _entries(target, scope.policy) if each.floats}
    found: dict[str, bool] = {}
    for pin in _pins(target, scope.policy, scope.sheets):
        if version := version_for(pin, timelines):
            found[version] = found.get(version, False) or _floats(pin) or pin in floating
    return found or {version_for(NEWEST, timelines): True}


def _speaking(setups: Sequence[Releases], version: str, scope: Scope) -> list[Release]:
    """The setups that have something to say of a version. One stands for all if none has."""
    found = [(each, release_at(each, version, scope)) for each in setups]
    if ready := [r for each, r in found if version in each.drilled or _is_whole(r)]:
        return ready
    _, best = max(found, key=lambda it: (len(it[1].inferred), len(it[0].drilled)))
    return [best] if _is_asked_for(best.target, scope) else []


def _is_whole(release: Release) -> bool:
    return bool(release.inferred) and not release.lacking


def _is_asked_for(target: TargetResult, scope: Scope) -> bool:
    """Claims also speak of an agent's other profiles and of ACP v2, but do not need them."""
    own = ((each.agent, each.surface, each.profile or DEFAULT_PROFILE) for each in scope.sheets)
    by_claims = scope.sheets and not scope.policy.targets
    named = not by_claims or (target.id, target.surface, target.profile) in own
    return scope.requires(target) and named


def _as_of_last_look(release: Release, setups: Sequence[Releases]) -> Release:
    """A store that is no longer tracked must not vouch for today's newest release."""
    drilled = (run.observed_on for each in setups for run in each.timeline.runs)
    timeline = setups[0].timeline
    # Where the registry's tags choose the release, a run that was added later does not.
    day = timeline.checked if timeline.listing.tags else max(timeline.checked, *drilled)
    advice = ". A newer one may be out: track again, or pin this version"
    look = Dated(day, False, "it is the newest release in a store that was last tracked", advice)
    return replace(release, dates=(*release.dates, look))
