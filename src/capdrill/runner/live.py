"""What --live refuses, and what it says before it spends anything."""

import json
from collections.abc import Sequence
from dataclasses import replace

from capdrill.core.errors import InputError
from capdrill.drill.suite import Suite
from capdrill.runner.job import DEFAULT_SWAP, Options, Task
from capdrill.surfaces.kit.template import fill
from capdrill.targets.spec import Setup
from capdrill.truth.records import TargetResult


def check_live(setups: Sequence[Setup], options: Options, reuses: bool, remote: bool) -> None:
    conflicts = {
        f"--isolation {options.isolation}": options.isolation not in (None, "process"),
        "--image": options.image,
        "--swap-with": options.swap_with != DEFAULT_SWAP,
        "--upgrade-from": options.upgrade_from,
        "--reuse": reuses,
        "--tx": remote,
    }
    if flag := next((flag for flag, given in conflicts.items() if given), None):
        raise InputError(f"--live does not go with {flag}")
    if not setups:
        raise InputError("--live spends your account, so name each target that it may drill")
    for setup in setups:
        if problem := _problem(setup):
            raise InputError(f"{setup.label} cannot be drilled with --live: {problem}")


def notice(tasks: Sequence[Task], suite: Suite) -> str:
    turns = sum(suite[task.drill].live_turns for task in tasks)
    return (
        f"Live: at most {turns} turns on your own account. "
        "The agent works in a throwaway folder, but is not isolated: it has your home, your "
        "environment and the network."
    )


def as_live(entry: TargetResult) -> TargetResult:
    return replace(entry, model="live", isolation="none")


def _problem(setup: Setup) -> str | None:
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
