"""The plan of a `track`: what it is asked for, and the releases that each target has."""

import re
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.drill.through import why_not_offered
from capdrill.install.registries import Published, newer_engine_day, published, withdrawn
from capdrill.matrix.store import Recipe, create, make_way, open_store, require_usable
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.matrix.walked import Walked
from capdrill.runner.job import RunOptions, Task, tasks_for
from capdrill.runner.plan import (
    checked_setup,
    dealt,
    refuse_namesakes,
    rows_named,
    rows_out_of_reach,
)
from capdrill.runner.versions.choice import LONGEST_BACKLOG, DatedRelease, Followed
from capdrill.runner.versions.walk import ReleaseWalk
from capdrill.sandbox.cache import InstallFailed, NoDates, NotPublished, require_cache
from capdrill.targets.gateway import behind, find_gateway
from capdrill.targets.spec import Gateway, TargetSetup
from capdrill.truth.versions import order, release_of
from capdrill.truth.vocabulary import label


@dataclass(frozen=True, kw_only=True)
class TrackRequest:
    targets: Sequence[str]
    store: Path
    # Gateways. Each target is tracked through each of them.
    through: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    # Empty: those that the store tracks already, else all.
    rows: Sequence[str] = ()
    all_rows: bool = False
    every: bool = False
    retry: bool = False
    as_released: bool = True
    # Whether the runs of another target file are set aside, where they would be refused.
    replace: bool = False
    # The size to bring the whole cache under. None: only this run's own installs may go.
    cache_bytes: int | None = None
    shard: tuple[int, int] | None = None
    options: RunOptions = field(default_factory=RunOptions)
    remote: Sequence[str] = ()


@dataclass(frozen=True)
class TrackPlan:
    followed: Sequence[Followed]
    # By label: why a target's releases could not be listed.
    unreached: dict[str, str]


def plan(request: TrackRequest) -> TrackPlan:
    """Bad input is refused before the store is touched. Then it notes what is being tracked."""
    gateways: Sequence[Gateway | None] = [*map(find_gateway, request.through)] or [None]
    named = (_trackable(text, gateway) for text in request.targets for gateway in gateways)
    setups = list({each.argument: each for each in named}.values())
    setups.sort(key=lambda setup: setup.label)  # so that every machine deals shards alike
    refuse_namesakes(setups)
    require_usable(request.store)
    tasks = _tasks(request, setups)
    mine = dealt(tasks, request.shard, request.options.suite)
    require_cache()
    with ThreadPoolExecutor(8) as pool:
        lookups = [pool.submit(_look_up, request, setup) for setup in setups]
    found, unreached = [], {}
    for setup, lookup in zip(setups, lookups, strict=True):
        try:
            found.append((setup, *lookup.result()))
        except NotPublished as error:
            raise InputError(f"{setup.label}: {error}") from None
        except InstallFailed as error:
            unreached[setup.label] = f"its releases could not be listed: {error}"
    recipes = {_recipe(side) for setup, *_ in found for side in (setup, setup.direct)}
    make_way(request.store, recipes, replace=request.replace)
    if found:
        create(request.store)
    for setup, followed, releases in found:
        followed.tasks = [task for task in mine if task.target == setup.argument]
        rows = {row for task in tasks if task.target == setup.argument for row in task.rows}
        followed.not_offered = _not_offered(request, setup)
        lists = _lists(request, setup)
        lists.set_new_releases(followed.new)
        lists.add_releases(releases)
        lists.set_listing(followed.listing)
        lists.set_checked(datetime.now(UTC).date().isoformat())
        lists.add_rows([*rows, *followed.not_offered])
        own_rows = {row for task in followed.tasks for row in task.rows}
        followed.other_rows = {*lists.rows()} - own_rows - {*followed.not_offered}
    return TrackPlan([followed for _, followed, _ in found], unreached)


def _trackable(text: str, gateway: Gateway | None) -> TargetSetup:
    setup = checked_setup(text, RunOptions(), gateway.behind if gateway else "")
    if gateway and gateway.setup.install is None:
        raise InputError(
            f"{gateway.label} has no `install`, and so no version. A store could not tell its "
            "changes from the agent's. `run` and `bisect` take it as it is."
        )
    setup = behind(gateway, setup) if gateway else setup
    advice = "Drill it with `capdrill run`, and put that matrix in the store with --add."
    ReleaseWalk(setup).require_releases("--since and --until", advice)
    return setup


def _lists(request: TrackRequest, setup: TargetSetup) -> StoreLists:
    walked = ReleaseWalk(setup).walked
    return StoreLists(request.store, setup.target.id, setup.surface, _gateway(setup), walked)


def _gateway(setup: TargetSetup) -> str:
    """What a store calls the setup's gateway, in whichever version."""
    own = setup.through and setup.through.setup
    return label(own.target.id, None, None, own.profile) if own else ""


def _recipe(setup: TargetSetup) -> Recipe:
    target = setup.target
    who = target.id, setup.surface, setup.profile, target.kind, "scripted"
    return Recipe(*who, setup.recipe, _gateway(setup))


def _tasks(request: TrackRequest, setups: Sequence[TargetSetup]) -> list[Task]:
    options, suite = request.options, request.options.suite
    tasks = [
        it for setup in setups for it in tasks_for(setup, options, suite, _rows(request, setup))
    ]
    whys = (_not_offered(request, setup).items() for setup in setups if not tasks)
    if said := "; ".join(f"{row} is not offered: {why}" for own in whys for row, why in own):
        raise InputError(f"there is nothing to track through the gateway. {said}")
    agents = {setup.direct.argument: setup.direct for setup in setups}
    rows_out_of_reach(agents, rows_named(request.rows, suite), options, tasks)
    return tasks


def _rows(request: TrackRequest, setup: TargetSetup) -> list[str]:
    """The rows to track. An empty list stands for all."""
    suite, stored = request.options.suite, _lists(request, setup).rows()
    own = [row for drill in suite.drills if not drill.built_in for row in drill.rows]
    rows = rows_named(request.rows, suite) or (stored and [*stored, *own])
    if request.all_rows:
        return []
    if lost := [row for row in rows if row not in suite.rows]:
        hint = "Give their --drills again, or name the rows with --row"
        raise InputError(f"{setup.label}: no drill observes {', '.join(lost)}. {hint}.")
    return rows


def _not_offered(request: TrackRequest, setup: TargetSetup) -> dict[str, str]:
    """The rows that the agent has and that its gateway cannot ask for, each with the reason."""
    if not setup.through:
        return {}
    options, suite = request.options, request.options.suite
    direct = tasks_for(setup.direct, options, suite, _rows(request, setup))
    offer = options.features_of(setup), setup.through.lacks
    whys = (
        (row, why_not_offered(suite[it.drill], row, *offer)) for it in direct for row in it.rows
    )
    return {row: why for row, why in whys if why}


def _look_up(request: TrackRequest, setup: TargetSetup) -> tuple[Followed, dict[str, str]]:
    """Returns the target, and the day of each release from the first tracked, where it has one."""
    walk = ReleaseWalk(setup).held()
    found = published(walk.install)
    known = _lists(request, setup).releases()
    since = _bound("--since", request.since, found) or next(iter(known), None)
    until = _bound("--until", request.until, found)
    # A pre-release or a yanked one is tracked only if it is asked for, or is `latest`.
    wanted = {*found.releases, since, until, found.tags.get("latest")}
    later = [each for each in found.versions if each in wanted]
    later = [each for each in later if not since or order(each) >= order(since)]
    versions = [each for each in later if not until or order(each) <= order(until)]
    if not versions:
        within = " ".join(f"{word} {end}" for word, end in (("from", since), ("to", until)) if end)
        has = " to ".join([*found.releases[:1], *found.releases[-1:]]) or "only pre-releases"
        raise InputError(f"{walk.owner.label} has no release {within}. The registry has {has}.")
    days = _days(walk, versions, found) if request.as_released else {}
    followed = Followed(walk.setup, (), versions, days, _listing(request, walk, found))
    followed.new = _new_releases(request, walk, found, known)
    followed.beyond = later[len(versions) :]
    reaches_newest = walk.walked is Walked.AGENT and versions[-1] == later[-1]
    with suppress(NoDates):
        if reaches_newest and (day := newer_engine_day(walk.install, found, later[-1])):
            followed.with_new_engine = DatedRelease(later[-1], day)
    # With no gap, or two releases could pass for neighbours.
    first = min([later[0], *known], key=order)
    listed = (each for each in found.versions if each in wanted and order(each) >= order(first))
    return followed, {version: found.days.get(version, "") for version in listed}


def _days(walk: ReleaseWalk, versions: Sequence[str], found: Published) -> dict[str, str]:
    """The days of the agent's releases. One that stays fixed keeps its engine by its day."""
    agent = walk.setup.direct
    if walk.walked is Walked.GATEWAY:
        if not agent.install or agent.install.archives or agent.version != walk.agent_version:
            return {}
        versions, found = [walk.agent_version], published(agent.install)
    days = {version: found.days[version] for version in versions if version in found.days}
    if undated := len(versions) - len(days):
        said = f"The registry states no day for {undated} of the releases of {agent.label}"
        print(printable(f"{said}, so those get today's dependencies."), file=sys.stderr)
    return days


def _listing(request: TrackRequest, walk: ReleaseWalk, found: Published) -> RegistryListing:
    package = f"{walk.install.registry}:{found.name.partition('[')[0]}"
    stored = _lists(request, walk.setup).listing().package
    if stored and stored != package:
        raise InputError(
            f"{request.store} has the releases of {stored} as {walk.owner.target.id}, and this "
            f"file installs {package}. Use another --store or another `id`."
        )
    words = {tag: it for tag, it in found.tags.items() if not re.search(r"[\s#]", tag + it)}
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    return RegistryListing(now, package, words, withdrawn(walk.install, found))


def _new_releases(
    request: TrackRequest, walk: ReleaseWalk, found: Published, known: Mapping[str, str]
) -> set[str]:
    """The releases that came out last, and those before them that have no run yet.

    Neither a first look nor a long backlog counts: of those, a sample is drilled.
    """
    setup = walk.setup
    earlier = _lists(request, setup).new_releases()
    if not known:
        return earlier
    first = order(next(iter(known)))
    fresh = {each for each in found.releases if each not in known and order(each) > first}
    if not fresh:
        return earlier
    runs = open_store(request.store).runs(setup.target.id.lower())
    drilled = {
        walk.walked.version(it) for it in runs if it.surface == setup.surface and walk.has(it)
    }
    return earlier - drilled | (fresh if len(fresh) <= LONGEST_BACKLOG else set())


def _bound(flag: str, given: str | None, found: Published) -> str | None:
    version = given and found.tags.get(given.strip(), given.strip())
    if given is not None and not release_of(version or ""):
        raise InputError(f"{flag} takes a version such as 1.2.0, not {given!r}")
    return version
