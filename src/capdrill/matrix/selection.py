"""Which results a name stands for: a target, with a version, a range or a tag.

In one run's results a name stands for what was drilled. In those that were gathered over time it
stands for one release, and a command that reads them needs to know nothing of that difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from capdrill.claims.claim import ClaimSheet
from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import Selector
from capdrill.core.versions import is_tag, picked, same_version
from capdrill.matrix.diff import target_of
from capdrill.matrix.history import Timeline, tracked
from capdrill.matrix.store_lists import RegistryListing
from capdrill.truth.folding import release_order
from capdrill.truth.lineage import Unbacked, with_engine
from capdrill.truth.reasons import a_few
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results
from capdrill.truth.versions import newest_of, release_of
from capdrill.truth.vocabulary import DEFAULT_PROFILE

LATEST = "latest"


def selects(selector: Selector, target: TargetResult) -> bool:
    """A name means what it means to `run`: `codex` is not codex/cli. Any version will do."""
    setup = selector.surface or "acp", selector.profile or DEFAULT_PROFILE
    return selector.matches(target) and (target.surface, target.profile) == setup


def find_result(results: Results, text: str) -> TargetResult:
    """The one result that a name selects. Left-out parts prefer their defaults."""
    selector = Selector.parse(text, results.surfaces)
    found = [target for target in results.targets if selector.matches(target)]
    if not found:
        namesakes = [target.label for target in results.targets if target.id == selector.name]
        known = namesakes or {target.id for target in results.targets}
        hint = suggestion(text if namesakes else selector.name, known) if known else "It is empty."
        raise InputError(f"the matrix has no target {text!r}. {hint}")
    found = [target for target in found if not target.through] or found
    found = [target for target in found if target.surface == "acp"] or found
    found = [target for target in found if target.profile == DEFAULT_PROFILE] or found
    if len(found) > 1:
        labels = [f"{target.label} on {target.platform}" for target in found]
        raise InputError(f"{text!r} could be any of: {', '.join(labels)}")
    return found[0]


def on_platform(results: Results, platform: str | None) -> Results:
    if platform is None:
        return results
    platforms = {target.platform for target in results.targets}
    if platform not in platforms:
        hint = suggestion(platform, platforms)
        raise InputError(f"the matrix has no platform {platform!r}. {hint}")
    own = (target for target in results.targets if target.platform == platform)
    return Results.of(own, results.shard, sparse=results.sparse)


def result_with_row(results: Results, text: str, row: str, engine: str | None) -> TargetResult:
    """The result that a name selects. Of a past, that is the newest that has the row."""
    wanted = Selector.parse(text, results.surfaces)
    named = list(filter(wanted.matches, results.targets))
    fitting = with_engine(named, engine)
    if named and not fitting:
        engines = ", ".join(dict.fromkeys(str(each.engine) for each in named))
        raise InputError(f"{wanted} was not drilled with {engine}, only with {engines}")
    if results.sparse:
        fitting.sort(key=lambda it: (it.drilled(row), it.model != "live", release_order(it)))
        newest = {(it.surface, it.profile, it.platform, not it.through): it for it in fitting}
        fitting = list(newest.values())
    return find_result(Results.of(fitting) if fitting else results, text)


def in_version(results: Results, text: str) -> tuple[Results, str]:
    """The newest results, but one target's in the version that is named, and its name in them."""
    if not results.sparse:
        return results, text
    selector = Selector.parse(text)
    agent, wanted = replace(selector, version=None), selector.version
    timelines = [each for each in tracked(results) if agent.matches(each.newest)]
    if wanted is None or not timelines:
        return results.newest(), str(agent)
    if is_tag(wanted):
        wanted = version_for(wanted, timelines)
    own = [result for timeline in timelines for result in timeline.results]
    found = [result for result in own if same_version(result.version, wanted)]
    if not found:
        drilled = a_few((result.version for result in own), ", ")
        raise InputError(f"the store did not drill {selector}. It drilled {drilled}.")
    others = (each for each in results.newest().targets if not agent.matches(each))
    return Results.of([*others, *found]).newest_engines(), str(agent)


def left_out(results: Results, shown: Sequence[TargetResult], with_rows: bool) -> Iterator[str]:
    """What their past has that the results which are shown do not, in sentences."""
    past = {timeline.newest.lineage: timeline for timeline in tracked(results)}
    for target in (each for each in shown if each.lineage in past):
        timeline = past[target.lineage]
        if (newest := newest_of(timeline.versions)) not in timeline.by_version:
            yield f"{target.label}: the newest release, {newest}, was not drilled."
        same = timeline.by_version[target.version]
        if engines := [str(each.engine) for each in same if each.engine != target.engine]:
            yield f"{target.label} was also drilled with {', '.join(engines)}, which is not shown."
        if with_rows and (rows := [row for row in timeline.rows if not target.drilled(row)]):
            yield f"Drilled only in other versions, or with another engine: {', '.join(rows)}."


def results_for(sheet: ClaimSheet, results: Results, any_version: bool) -> Sequence[TargetResult]:
    """The results that may speak for a sheet. Raises Unbacked.

    Of a past, they are those of the release that the gate would judge, with every engine.
    """
    if not results.sparse:
        return results.runs()
    who = sheet.agent, sheet.surface, sheet.profile or DEFAULT_PROFILE, "real"
    timelines = tracked(results, sheet.agent.lower())
    own = [each for each in timelines if target_of(each.newest)[: len(who)] == who]
    if not own:
        raise Unbacked(f"the store has no results for {sheet.agent} on {sheet.surface}")
    version = version_for(pin_of(sheet) or LATEST, own)
    if any_version and not any(version in each.by_version for each in own):
        version = version_for(LATEST, own)
    if not version:
        raise Unbacked(f"it pins {sheet.version_range}, and the store knows no such release")
    if not (found := [result for each in own for result in each.by_version.get(version, ())]):
        raise Unbacked(f"{sheet.agent} was not drilled in {version}")
    return found


def pin_of(sheet: ClaimSheet) -> str | None:
    return None if sheet.any_version else sheet.version_range or sheet.version


def is_exact(pin: str) -> bool:
    """Whether no new release could change what a pin stands for."""
    return bool(release_of(pin)) and not ({*pin} & {*" *|,<>"} or ".x" in pin.lower())


def version_for(pin: str, timelines: Sequence[Timeline]) -> str:
    """The release that an installer takes for a pin. Empty if none is known in its range.

    A version or a tag that is not known stands for itself, and so has no results.
    """
    known = {version for each in timelines for version in (*each.releases, *each.versions)}
    listing = timelines[0].listing if timelines else RegistryListing()
    tags = {LATEST: newest_of(known), **listing.tags}
    if pin in known:
        return pin
    if pin in tags or is_tag(pin):
        return tags.get(pin, pin)
    same = newest_of(version for version in known if same_version(pin, version))
    if same or is_exact(pin):
        return same or pin
    return picked(pin, known, tags[LATEST], listing.withdrawn)
