"""The plan of a run: its setups and its tasks. Bad input is refused here, before any work."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

from capdrill.claims.claim import Claim, ClaimSheet
from capdrill.claims.files import read_claims
from capdrill.claims.names import Naming
from capdrill.core.errors import InputError
from capdrill.core.names import Selector, row_named
from capdrill.core.threads import map_at_once
from capdrill.core.untrusted import printable
from capdrill.core.versions import is_tag
from capdrill.drill.suite import Suite
from capdrill.drill.through import why_not_offered
from capdrill.install.dating import NotYetReleased
from capdrill.install.registries import published, withdrawn
from capdrill.install.spec import AS_RELEASED
from capdrill.matrix.judged_claims import on_surface, surfaces_of
from capdrill.runner.job import DEFAULT_SWAP, DEFAULT_TARGETS, RunOptions, Task, tasks_for
from capdrill.runner.subjects import older_setup, with_exact_version
from capdrill.sandbox.cache import InstallFailed, NoDates, NotPublished, require_cache
from capdrill.sandbox.isolation import Level
from capdrill.surfaces.kit import Can
from capdrill.surfaces.kit.template import fill
from capdrill.targets.catalog import find_setup
from capdrill.targets.gateway import behind, find_gateway
from capdrill.targets.local import find_local
from capdrill.targets.shipped import built_in_names
from capdrill.targets.spec import Gateway, TargetSetup
from capdrill.truth.vocabulary import THROUGH

NEEDS_ACCOUNT = "it works only with an account, so it can be drilled only with --live"
LOOKUPS_AT_ONCE = 4


@dataclass(frozen=True)
class RunRequest:
    targets: Sequence[str] = ()
    _: KW_ONLY
    claims: Sequence[Path] = ()
    rows: Sequence[str] = ()
    # Of each target, only the rows that the claims speak of.
    claimed: bool = False
    repeat: int = 1
    shard: tuple[int, int] | None = None
    options: RunOptions = field(default_factory=RunOptions)
    # The folder of an earlier run.
    reuse: Path | None = None
    # An ssh address for each worker, if they are on other machines.
    remote: Sequence[str] = ()
    naming: Naming = field(default_factory=Naming)
    # The user's files of commands.
    commands: Sequence[Path] = ()
    # Gateways. Each agent is drilled directly, and through each of them.
    through: Sequence[str] = ()

    @property
    def uses_local_programs(self) -> bool:
        return not (self.remote or self.options.image or self.options.isolation == Level.CONTAINER)


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    # By the argument that names each.
    setups: Mapping[str, TargetSetup]
    tasks: Sequence[Task]
    sheets: Sequence[ClaimSheet]
    # Targets that cannot be drilled, and why. Their cells will be unknown.
    obstacles: Mapping[str, str]
    # The tasks of the other shards.
    elsewhere: Sequence[Task]
    # By target: the rows that were asked for and that it cannot have, each with the reason.
    out_of_reach: Mapping[str, Mapping[str, str]]
    # By target: the rows that its direct half has and its gateway cannot ask for, and why.
    not_offered: Mapping[str, Mapping[str, str]]
    # Whether --row or --shard leaves out a row that could show a hazard.
    left_out_hazards: bool = False


def plan(request: RunRequest) -> RunPlan:
    options, suite = request.options, request.options.suite
    rows = rows_named(request.rows, suite)
    if options.as_of and (options.installed or options.live):
        flag = "--as-released" if options.as_of == AS_RELEASED else "--as-of"
        other = "--installed" if options.installed else "--live"
        raise InputError(f"{flag} makes an install of another day, so it does not go with {other}")
    gateways = _gateways(request)
    surfaces = list(dict.fromkeys(gateway.behind for gateway in gateways)) or [""]
    named = [checked_setup(text, options, at) for text in request.targets for at in surfaces]
    sheets = read_claims(request.claims, naming_for(named, request.naming))
    if request.claimed and (rows or not sheets):
        raise InputError("--claimed takes its rows from --claims, so it needs that and no --row")
    if options.live:
        _check_live(named, request)
    if len(surfaces) == 1 and surfaces[0]:
        sheets = on_surface(sheets, surfaces[0])
    wanted = (
        named
        or _claimed(sheets, options)
        or [find_setup(name, at) for name in DEFAULT_TARGETS for at in surfaces]
    )
    swap = checked_setup(options.swap_with, RunOptions())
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
    wanted = sorted(wanted, key=lambda setup: setup.label)
    found = map_at_once(lambda it: _looked_up(it, bool(named), options), wanted, LOOKUPS_AT_ONCE)
    for setup, obstacle in found:
        obstacle = NEEDS_ACCOUNT if setup.target.needs_account and not options.live else obstacle
        setups[setup.argument] = setup
        if obstacle:
            obstacles[setup.argument] = obstacle
    agents = dict(setups)
    for gateway, obstacle in map(_pinned, gateways):
        for agent in _agents_behind(gateway, agents.values(), gateways):
            setup = behind(gateway, agent)
            setups[setup.argument] = setup
            if why := obstacles.get(agent.argument) or obstacle:
                obstacles[setup.argument] = why
    refuse_namesakes(list(setups.values()))

    asked = {
        name: _rows_claimed(it, sheets) if request.claimed else rows for name, it in setups.items()
    }
    tasks = [
        task
        for name, setup in setups.items()
        if asked[name] or not request.claimed
        for task in tasks_for(setup, options, suite, asked[name], request.repeat)
    ]
    if request.claimed and not tasks:
        raise InputError("the claims speak of no row that these targets can have")
    out_of_reach = rows_out_of_reach(agents, rows, options, tasks)
    if request.claimed:
        out_of_reach = {name: _obstacles(it, asked[name], options) for name, it in agents.items()}
    mine = dealt(tasks, request.shard, suite)
    taken = set(mine)
    elsewhere = [task for task in tasks if task not in taken]
    possible = (task for setup in setups.values() for task in tasks_for(setup, options, suite))
    left_out = any(suite.rows[row].hazards for _, row in _cells(possible) - _cells(mine))
    return RunPlan(
        setups=setups,
        tasks=mine,
        sheets=sheets,
        obstacles=obstacles,
        elsewhere=elsewhere,
        out_of_reach=out_of_reach,
        not_offered={name: _not_offered(it, tasks, options) for name, it in setups.items()},
        left_out_hazards=left_out,
    )


def _rows_claimed(setup: TargetSetup, sheets: Sequence[ClaimSheet]) -> list[str]:
    """A list of modes is judged by the grid, which has all that an agent offers."""
    claims = claims_for(setup, sheets)
    return [*(it.row for it in claims), *("auto_run" for it in claims if it.lists_modes)]


def claims_for(setup: TargetSetup, sheets: Sequence[ClaimSheet]) -> list[Claim]:
    """The claims count whichever version they pin, since a gate may take them for this one."""
    return [
        claim
        for sheet in sheets
        if sheet.agent == setup.target.id and setup.surface in surfaces_of(sheet)
        if sheet.profile in (None, setup.profile)
        for claim in sheet.claims
    ]


def _obstacles(setup: TargetSetup, rows: Iterable[str], options: RunOptions) -> dict[str, str]:
    features = options.features_of(setup)
    whys = {row: options.suite.obstacle(row, features, options.live) for row in rows}
    return {row: why for row, why in whys.items() if why}


def _gateways(request: RunRequest) -> list[Gateway]:
    gateways = list({it.argument: it for it in map(find_gateway, request.through)}.values())
    if gateways and request.options.live:
        raise InputError("--live does not go with --through")
    for gateway in gateways:
        if request.uses_local_programs and gateway.setup.install is None:
            find_local(gateway.setup)
    return gateways


def _pinned(gateway: Gateway) -> tuple[Gateway, str]:
    setup, obstacle = _existing(gateway.setup, typed=True)
    return replace(gateway, setup=setup), obstacle and f"the gateway {gateway.label}: {obstacle}"


def _agents_behind(
    gateway: Gateway, agents: Iterable[TargetSetup], gateways: Sequence[Gateway]
) -> list[TargetSetup]:
    """An agent on another gateway's surface is left to that one. `behind` refuses any other."""
    others = {each.behind for each in gateways} - {gateway.behind}
    if found := [agent for agent in agents if agent.surface not in others]:
        return found
    raise InputError(f"{gateway.label} drives its agent over {gateway.behind}; name one on that")


def _not_offered(setup: TargetSetup, tasks: Sequence[Task], options: RunOptions) -> dict[str, str]:
    if not setup.through:
        return {}
    features, lacks, direct = options.features_of(setup), setup.through.lacks, setup.direct.argument
    whys = {
        row: why_not_offered(options.suite[task.drill], row, features, lacks)
        for task in tasks
        if task.target == direct
        for row in task.rows
    }
    return {row: why for row, why in whys.items() if why}


def rows_named(given: Iterable[str], suite: Suite) -> list[str]:
    """Each --row may name several, with commas between them."""
    return [row_named(row, suite.rows).name for text in given for row in text.split(",")]


def _cells(tasks: Iterable[Task]) -> set[tuple[str, str]]:
    return {(task.target, row) for task in tasks for row in task.rows}


def rows_out_of_reach(
    setups: Mapping[str, TargetSetup],
    rows: Sequence[str],
    options: RunOptions,
    tasks: Sequence[Task],
) -> dict[str, dict[str, str]]:
    """A row is asked for by --row or by --drills. It is an error if that comes to nothing."""
    suite = options.suite
    own = [row for drill in suite.drills if not drill.built_in for row in drill.rows]
    asked = rows or own
    found = {target: _obstacles(setup, asked, options) for target, setup in setups.items()}
    lines = {
        (target, row): f"{setups[target].label} cannot have the row {row}: {why}"
        for target, whys in found.items()
        for row, why in whys.items()
    }
    older = {row for drill in suite.drills if drill.uses(Can.START_OLDER) for row in drill.rows}
    must = {*own, *older} if tasks else {*asked}
    lost = [row for row in asked if row in must and all(row in whys for whys in found.values())]
    if lost or not tasks:
        labels = ", ".join(setup.label for setup in setups.values())
        said = (line for (_, row), line in lines.items() if row in lost)
        raise InputError("; ".join(said) or f"no drill can run on {labels}")
    for line in lines.values():
        print(printable(line), file=sys.stderr)
    return found


def naming_for(setups: Iterable[TargetSetup], naming: Naming) -> Naming:
    targets = (setup.target for setup in setups)
    return naming.with_aliases((each.id, each.aliases if each.path else ()) for each in targets)


def checked_setup(text: str, options: RunOptions, surface: str = "") -> TargetSetup:
    """`surface` is the one to take if the text names none."""
    setup = find_setup(text, surface)
    if setup.through:
        raise InputError(f"{text!r} is not a target: give --through as an option of its own")
    if setup.target.needs_account and not options.live:
        meant = [name for name in built_in_names() if name.startswith(f"{text.lower()}-")]
        alias = f". Gateways call it {text}; did you mean {meant[0]!r}?" if meant else ""
        raise InputError(f"{setup.target.id}: {NEEDS_ACCOUNT}{alias}")
    if options.installed and setup.version:
        raise InputError(f"--installed drills the copy on PATH, so {setup.label} takes no @version")
    return setup


def _claimed(sheets: Sequence[ClaimSheet], options: RunOptions) -> list[TargetSetup]:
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


def _pinned_by(sheet: ClaimSheet, setup: TargetSetup) -> str | None:
    """The version that the claims pin. Of a range, it is what an installer takes today."""
    if setup.install is None or setup.install.archives:
        return None
    if sheet.version_range and not is_tag(sheet.version_range):
        require_cache()
        found = published(setup.install)
        return found.picked_for(sheet.version_range, withdrawn(setup.install, found))
    return sheet.version or (sheet.version_range and sheet.version_range.lower())


def _looked_up(setup: TargetSetup, typed: bool, options: RunOptions) -> tuple[TargetSetup, str]:
    if options.upgrade_from:
        _existing(older_setup(setup, options.upgrade_from), typed=True, as_of=options.as_of)
    return (setup, "") if options.installed else _existing(setup, typed, options.as_of)


def _existing(setup: TargetSetup, typed: bool, as_of: str | None = None) -> tuple[TargetSetup, str]:
    """A version that the user typed must exist. A missing pin only makes its cells unknown."""
    try:
        return with_exact_version(setup, as_of), ""
    except InstallFailed as error:
        missing = setup.version and isinstance(error, NotPublished)
        if typed and (missing or isinstance(error, NoDates | NotYetReleased)):
            raise InputError(f"{setup.label}: {error}") from None
        return setup, f"it could not be installed: {error}"


def refuse_namesakes(setups: Sequence[TargetSetup]) -> None:
    seen: dict[str, TargetSetup] = {}
    for setup in setups:
        # A matrix has one entry for an adapter's version, whatever its engine.
        label = replace(setup, version=setup.version and setup.version.partition(",")[0]).label
        if (first := seen.setdefault(label, setup)) is not setup:
            raise InputError(f"{first.argument} and {setup.argument} are both {label}")


def dealt(tasks: Sequence[Task], shard: tuple[int, int] | None, suite: Suite) -> Sequence[Task]:
    """A shard's tasks are dealt longest first, to even out shards.

    Repeats stay together, and so do a drill's direct and through halves.
    """
    if shard is None:
        return tasks
    index, count = shard
    rank = {drill.name: (-drill.cost, drill.name) for drill in suite.drills}
    pairs = {task: (task.drill, task.target.partition(THROUGH)[0]) for task in tasks}
    ranked = sorted(dict.fromkeys(pairs.values()), key=lambda pair: rank[pair[0]])
    mine = set(ranked[index - 1 :: count])
    return [task for task in tasks if pairs[task] in mine]


def _check_live(setups: Sequence[TargetSetup], request: RunRequest) -> None:
    options = request.options
    conflicts = {
        f"--isolation {options.isolation}": options.isolation not in (None, "process"),
        "--image": options.image,
        "--swap-with": options.swap_with != DEFAULT_SWAP,
        "--upgrade-from": options.upgrade_from,
        "--reuse": request.reuse,
        "--tx": request.remote,
    }
    if flag := next((flag for flag, given in conflicts.items() if given), None):
        raise InputError(f"--live does not go with {flag}")
    if not setups:
        raise InputError("--live spends your account, so name each target that it may drill")
    for setup in setups:
        if problem := _live_problem(setup):
            raise InputError(f"{setup.label} cannot be drilled with --live: {problem}")


def _live_problem(setup: TargetSetup) -> str | None:
    profile = setup.target.profiles.get(setup.profile)
    values = setup.config.values({"model_url": "\0"})
    if setup.target.kind == "fake":
        return "a fake has only the scripted model"
    if setup.launch.NOT_LIVE:
        return setup.launch.NOT_LIVE
    given = profile and profile.config
    if given and (given.env or given.files or given.vars or given.setup):
        return "your own configuration is used, so the profile would not apply"
    if any("\0" in word for word in fill([*setup.launch.command, *setup.config.args], values)):
        return "its command line points at the scripted model"
    if "\\u0000" in json.dumps(fill(dict(setup.config.workspace), values)):
        return "its `workspace` files point at the scripted model"
    return None
