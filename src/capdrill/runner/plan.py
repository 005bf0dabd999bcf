"""Checks a request and plans its cells, so that bad input is refused before any work."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.core.claims import ClaimSheet
from capdrill.core.errors import InputError
from capdrill.core.names import Selector
from capdrill.core.rows import row_named
from capdrill.core.untrusted import printable
from capdrill.inputs.claims import read_claims
from capdrill.inputs.claims.naming import Naming
from capdrill.results.version_ranges import is_tag
from capdrill.runner.job import DEFAULT_TARGETS, Options, Task, tasks_for
from capdrill.runner.live import check_live
from capdrill.runner.prepare import older_setup, with_exact_version
from capdrill.runner.suite import all_drills
from capdrill.system.cache import InstallFailed, NotPublished, require_cache
from capdrill.system.isolation import Level
from capdrill.system.local import find_local
from capdrill.system.registries import published
from capdrill.targets.catalog import built_in_names, find_setup
from capdrill.targets.spec import Setup

NEEDS_ACCOUNT = "it works only with an account, so it can be drilled only with --live"


@dataclass(frozen=True)
class Request:
    targets: Sequence[str] = ()
    claims: Sequence[Path] = ()
    rows: Sequence[str] = ()
    repeat: int = 1
    shard: tuple[int, int] | None = None
    options: Options = field(default_factory=Options)
    # The folder of an earlier run.
    reuse: Path | None = None
    # An ssh address for each worker, if they are on other machines.
    remote: Sequence[str] = ()
    naming: Naming = field(default_factory=Naming)

    @property
    def uses_local_programs(self) -> bool:
        return not (self.remote or self.options.image or self.options.isolation == Level.CONTAINER)


@dataclass(frozen=True)
class Plan:
    # By the argument that names each.
    setups: Mapping[str, Setup]
    tasks: Sequence[Task]
    sheets: Sequence[ClaimSheet]
    # Targets that cannot be drilled, and why. Their cells will be unknown.
    obstacles: Mapping[str, str]
    # The tasks of the other shards.
    elsewhere: Sequence[Task]


def plan(request: Request) -> Plan:
    options = request.options
    rows = [row_named(row.strip()).name for text in request.rows for row in text.split(",")]
    named = [_checked(text, options) for text in request.targets]
    sheets = read_claims(request.claims, naming_for(named, request.naming))
    if options.live:
        check_live(named, options, reuses=bool(request.reuse), remote=bool(request.remote))
    wanted = named or _claimed(sheets, options) or list(map(find_setup, DEFAULT_TARGETS))
    swap = _checked(options.swap_with, Options())
    if request.reuse and request.remote:
        raise InputError("--reuse compares the files on this machine, so it does not go with --tx")
    if request.uses_local_programs:
        for setup in [*named, swap]:
            if setup.install is None or (options.installed and setup is not swap):
                find_local(setup)
    require_cache()
    _existing(swap, typed=True)

    setups, obstacles = {}, {}
    # An order that depends on no path and no registry, so that every machine deals shards alike.
    for setup in sorted(wanted, key=lambda setup: setup.label):
        if options.upgrade_from:
            _existing(older_setup(setup, options.upgrade_from), typed=True)
        setup, obstacle = (setup, "") if options.installed else _existing(setup, bool(named))
        obstacle = NEEDS_ACCOUNT if setup.target.needs_account and not options.live else obstacle
        setups[setup.argument] = setup
        if obstacle:
            obstacles[setup.argument] = obstacle
    _refuse_namesakes(list(setups.values()))

    tasks = [
        t for setup in setups.values() for t in tasks_for(setup, options, rows, request.repeat)
    ]
    if "restore.upgrade" in rows and not options.upgrade_from:
        raise InputError("the row restore.upgrade needs --upgrade-from VERSION")
    if not tasks:
        labels = ", ".join(setup.label for setup in setups.values())
        what = f"the row {', '.join(rows)}" if rows else "any row"
        why = (
            "with --live" if options.live else "on this surface, or with what its target file gives"
        )
        raise InputError(f"{labels} cannot have {what} {why}")
    mine = _shard(tasks, request.shard)
    taken = {task.key for task in mine}
    return Plan(setups, mine, sheets, obstacles, [task for task in tasks if task.key not in taken])


def naming_for(setups: Iterable[Setup], naming: Naming) -> Naming:
    targets = (setup.target for setup in setups)
    return naming.with_aliases((each.id, each.aliases if each.path else ()) for each in targets)


def _checked(text: str, options: Options) -> Setup:
    setup = find_setup(text)
    if setup.target.needs_account and not options.live:
        meant = [name for name in built_in_names() if name.startswith(f"{text.lower()}-")]
        alias = f". Gateways call it {text}; did you mean {meant[0]!r}?" if meant else ""
        raise InputError(f"{setup.target.id}: {NEEDS_ACCOUNT}{alias}")
    if options.installed and setup.version:
        raise InputError(f"--installed drills the copy on PATH, so {setup.label} takes no @version")
    return setup


def _claimed(sheets: Sequence[ClaimSheet], options: Options) -> list[Setup]:
    setups = []
    for sheet in (sheet for sheet in sheets if sheet.claims):
        try:
            if sheet.could_be:
                raise InputError(f"it could be {' or '.join(sheet.could_be)}")
            if not sheet.enabled:
                raise InputError("its claims switch it off")
            setup = find_setup(str(Selector(sheet.agent, profile=sheet.profile)))
            if sheet.surface in setup.target.surfaces:
                setup = replace(setup, surface=sheet.surface)
            version = None if options.installed else _pinned_by(sheet, setup)
            setups.append(find_setup(replace(setup, version=version).argument))
        except (InputError, InstallFailed) as error:
            print(
                printable(f"Not drilling {sheet.agent} ({sheet.source}): {error}"), file=sys.stderr
            )
    if sheets and not setups:
        raise InputError("the claims name no agent that can be drilled. Name a target.")
    return setups


def _pinned_by(sheet: ClaimSheet, setup: Setup) -> str | None:
    """For a range, the version that an installer would take today."""
    if setup.install is None:
        return None
    if sheet.version_range and not is_tag(sheet.version_range):
        require_cache()
        return published(setup.install).newest_in(sheet.version_range)
    return sheet.version or (sheet.version_range and sheet.version_range.lower())


def _existing(setup: Setup, typed: bool) -> tuple[Setup, str]:
    """A version that the user typed must exist. A missing pin only makes its cells unknown."""
    try:
        return with_exact_version(setup), ""
    except InstallFailed as error:
        if typed and setup.version and isinstance(error, NotPublished):
            raise InputError(f"{setup.label}: {error}") from None
        return setup, f"it could not be installed: {error}"


def _refuse_namesakes(setups: Sequence[Setup]) -> None:
    seen: dict[str, Setup] = {}
    for setup in setups:
        if (first := seen.setdefault(setup.label, setup)) is not setup:
            raise InputError(f"{first.argument} and {setup.argument} are both {setup.label}")


def _shard(tasks: Sequence[Task], shard: tuple[int, int] | None) -> Sequence[Task]:
    """Dealt out longest first, so that shards take equally long. Repeats stay together."""
    if shard is None:
        return tasks
    index, count = shard
    rank = {drill.name: (-drill.cost, drill.name) for drill in all_drills()}
    pairs = dict.fromkeys((task.drill, task.target) for task in tasks)
    mine = set(sorted(pairs, key=lambda pair: rank[pair[0]])[index - 1 :: count])
    return [task for task in tasks if (task.drill, task.target) in mine]
