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
from capdrill.install.registries import Published, newer_engine_day, published, withdrawn
from capdrill.matrix.history import tracked
from capdrill.matrix.store import Recipe, create, make_way, open_store, require_usable
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.runner.job import RunOptions, Task, tasks_for
from capdrill.runner.plan import (
    checked_setup,
    dealt,
    refuse_namesakes,
    rows_named,
    rows_out_of_reach,
)
from capdrill.runner.versions.choice import LONGEST_BACKLOG, DatedRelease, Followed
from capdrill.sandbox.cache import InstallFailed, NoDates, NotPublished, require_cache
from capdrill.targets.spec import TargetSetup
from capdrill.truth.versions import order, release_of


@dataclass(frozen=True, kw_only=True)
class TrackRequest:
    targets: Sequence[str]
    store: Path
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
    setups = list({each.argument: each for each in map(_trackable, request.targets)}.values())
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
            found.append(lookup.result())
        except NotPublished as error:
            raise InputError(f"{setup.label}: {error}") from None
        except InstallFailed as error:
            unreached[setup.label] = f"its releases could not be listed: {error}"
    make_way(request.store, [_recipe(each.setup) for each, _ in found], replace=request.replace)
    if found:
        create(request.store)
    for followed, releases in found:
        setup = followed.setup
        followed.tasks = [task for task in mine if task.target == setup.argument]
        rows = {row for task in tasks if task.target == setup.argument for row in task.rows}
        lists = _lists(request, setup)
        lists.set_new_releases(followed.new)
        lists.add_releases(releases)
        lists.set_listing(followed.listing)
        lists.set_checked(datetime.now(UTC).date().isoformat())
        lists.add_rows(rows)
        own_rows = {row for task in followed.tasks for row in task.rows}
        followed.other_rows = {*lists.rows()} - own_rows
    return TrackPlan([followed for followed, _ in found], unreached)


def _trackable(text: str) -> TargetSetup:
    setup = checked_setup(text, RunOptions())
    if setup.version:
        raise InputError(f"{setup.label}: give the versions with --since and --until")
    if setup.install is None or setup.install.archives:
        raise InputError(
            f"{setup.target.id} is not installed from a registry, so it has no releases to track. "
            "Drill it with `capdrill run`, and put that matrix in the store with --add."
        )
    return setup


def _lists(request: TrackRequest, setup: TargetSetup) -> StoreLists:
    return StoreLists(request.store, setup.target.id, setup.surface)


def _recipe(setup: TargetSetup) -> Recipe:
    target = setup.target
    return Recipe(target.id, setup.surface, setup.profile, target.kind, "scripted", setup.recipe)


def _tasks(request: TrackRequest, setups: Sequence[TargetSetup]) -> list[Task]:
    options, suite = request.options, request.options.suite
    asked = rows_named(request.rows, suite)
    own = [row for drill in suite.drills if not drill.built_in for row in drill.rows]
    tasks = []
    for setup in setups:
        stored = _lists(request, setup).rows()
        rows = [] if request.all_rows else asked or (stored and [*stored, *own])
        if lost := [row for row in rows if row not in suite.rows]:
            hint = "Give their --drills again, or name the rows with --row"
            raise InputError(f"{setup.label}: no drill observes {', '.join(lost)}. {hint}.")
        tasks += tasks_for(setup, options, suite, rows)
    rows_out_of_reach({setup.argument: setup for setup in setups}, asked, options, tasks)
    return tasks


def _look_up(request: TrackRequest, setup: TargetSetup) -> tuple[Followed, dict[str, str]]:
    """Returns the target, and the day of each release from the first tracked, where it has one."""
    assert setup.install
    found = published(setup.install)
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
        raise InputError(f"{setup.label} has no release {within}. The registry has {has}.")
    days = {v: found.days[v] for v in versions if request.as_released and v in found.days}
    if request.as_released and (undated := len(versions) - len(days)):
        said = f"The registry states no day for {undated} of the releases of {setup.label}"
        print(printable(f"{said}, so those get today's dependencies."), file=sys.stderr)
    followed = Followed(setup, (), versions, days, _listing(request, setup, found))
    followed.new = _new_releases(request, setup, found, known)
    followed.beyond = later[len(versions) :]
    with suppress(NoDates):
        if versions[-1] == later[-1] and (day := newer_engine_day(setup.install, found, later[-1])):
            followed.with_new_engine = DatedRelease(later[-1], day)
    # With no gap, or two releases could pass for neighbours.
    first = min([later[0], *known], key=order)
    listed = (each for each in found.versions if each in wanted and order(each) >= order(first))
    return followed, {version: found.days.get(version, "") for version in listed}


def _listing(request: TrackRequest, setup: TargetSetup, found: Published) -> RegistryListing:
    assert setup.install
    package = f"{setup.install.registry}:{found.name.partition('[')[0]}"
    stored = _lists(request, setup).listing().package
    if stored and stored != package:
        raise InputError(
            f"{request.store} has the releases of {stored} as {setup.target.id}, and this target "
            f"file installs {package}. Use another --store or another `id`."
        )
    words = {tag: it for tag, it in found.tags.items() if not re.search(r"[\s#]", tag + it)}
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    return RegistryListing(now, package, words, withdrawn(setup.install, found))


def _new_releases(
    request: TrackRequest, setup: TargetSetup, found: Published, known: Mapping[str, str]
) -> set[str]:
    """The releases that came out last, and those before them that have no run yet.

    Neither a first look nor a long backlog counts: of those, a sample is drilled.
    """
    earlier = _lists(request, setup).new_releases()
    if not known:
        return earlier
    first = order(next(iter(known)))
    fresh = {each for each in found.releases if each not in known and order(each) > first}
    if not fresh:
        return earlier
    timelines = tracked(open_store(request.store), setup.target.id.lower())
    drilled = {run.version for it in timelines for run in it.runs if run.surface == setup.surface}
    return earlier - drilled | (fresh if len(fresh) <= LONGEST_BACKLOG else set())


def _bound(flag: str, given: str | None, found: Published) -> str | None:
    version = given and found.tags.get(given.strip(), given.strip())
    if given is not None and not release_of(version or ""):
        raise InputError(f"{flag} takes a version such as 1.2.0, not {given!r}")
    return version
