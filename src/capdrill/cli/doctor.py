"""capdrill doctor"""

import os
import platform
import shutil
import sys
from dataclasses import dataclass
from typing import Annotated

import typer

from capdrill import __version__
from capdrill.cli.options import JsonFlag
from capdrill.core.errors import Exit, Inconclusive, InputError
from capdrill.core.files.writing import json_text
from capdrill.reports.terminal import echo, wrap
from capdrill.runner.hosts import default_workers
from capdrill.runner.job import DEFAULT_SWAP
from capdrill.sandbox import container, runtimes
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import UNPROTECTED, default_level, namespace_problem, remedy
from capdrill.sandbox.machine import cores, memory
from capdrill.sandbox.sandbox import SYSTEM_PATH
from capdrill.targets.catalog import find_setup
from capdrill.targets.gateway import find_gateway
from capdrill.truth.vocabulary import THROUGH


@dataclass(frozen=True)
class Facility:
    name: str
    ok: bool
    detail: str


def command(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[TARGET]", help="The agent for --through. Default: a fake."),
    ] = None,
    through: Annotated[
        str | None,
        typer.Option(metavar="GATEWAY", help="Instead, try whether this gateway can be drilled."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what this machine offers: isolation, runtimes and the cache."""
    if through:
        raise typer.Exit(_try_gateway(through, target or _agent_for(through), as_json))
    if target:
        raise InputError("a target goes only with --through")
    checks = _examine()
    machine = {
        "capdrill": __version__,
        "platform": f"{sys.platform}-{platform.machine()}",
        "cores": cores(),
        "memory_gib": round(memory() / 2**30, 1),
        "workers": default_workers(),
        "isolation": default_level(),
    }
    if as_json:
        found = {check.name: {"ok": check.ok, "detail": check.detail} for check in checks}
        print(json_text({"format_version": 1, **machine, "checks": found}), end="")
        return
    lines = ["capdrill {capdrill} on {platform}, {cores} cores, {memory_gib} GiB".format(**machine)]
    for check in checks:
        lines += wrap(check.detail, f"  {check.name:<11}{'yes' if check.ok else 'no':<5}")
    if machine["isolation"]:
        lines.append(
            "A run will use {isolation} isolation and {workers} workers.".format(**machine)
        )
    else:
        lines.append(f"A run will not start, for lack of isolation. {remedy()}")
    echo(lines)


def _agent_for(through: str) -> str:
    """A gateway that writes the command line can drive only an agent whose flags it knows."""
    gateway = find_gateway(through)
    return next(iter(gateway.agents), "fake:codex") if gateway.behind == "cli" else DEFAULT_SWAP


def _try_gateway(through: str, target: str, as_json: bool) -> Exit:
    from capdrill.runner.contract import try_contract  # slow to import

    setup = find_setup(target + THROUGH + through)
    try:
        clauses = try_contract(setup)
    except Inconclusive as error:
        raise InputError(f"{setup.label}: {error}") from None
    if as_json:
        listed = [{"demand": each.demand, "fault": each.fault or None} for each in clauses]
        print(json_text({"format_version": 1, "clauses": listed}), end="")
    else:
        lines = [setup.label]
        for demand, fault in clauses:
            lines += wrap(f"{demand}: {fault}", "  no   ") if fault else wrap(demand, "  yes  ")
        echo(lines)
    return Exit.BROKEN if any(each.fault for each in clauses) else Exit.OK


def _examine() -> list[Facility]:
    return [
        _namespaces(),
        _containers(),
        Facility("process", True, f"only if you name it: {UNPROTECTED}"),
        _runtime("node", runtimes.own_node(), f"Node {runtimes.OLDEST_NODE} or later"),
        _runtime("python", runtimes.own_python(runtimes.PROVIDED_PYTHON), "Python 3.12"),
        _git(),
        _cache(),
    ]


def _namespaces() -> Facility:
    if problem := namespace_problem():
        return Facility("namespace", False, problem)
    return Facility("namespace", True, f"full isolation, with {runtimes.bubblewrap()}")


def _containers() -> Facility:
    if problem := container.engine_problem():
        return Facility("container", False, problem)
    return Facility("container", True, f"full isolation, with {container.engine().name}")


def _runtime(name: str, own: object, needed: str) -> Facility:
    fetched = f"{needed} is not on PATH, so agents that need it get conda-forge's"
    return Facility(name, True, str(own or fetched))


def _git() -> Facility:
    found = shutil.which("git", path=":".join(SYSTEM_PATH))
    missing = f"every drill needs it, in one of {', '.join(SYSTEM_PATH)}"
    return Facility("git", bool(found), found or missing)


def _cache() -> Facility:
    folder = cache_dir()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Facility(
            "cache", False, f"cannot write {folder}. Set CAPDRILL_CACHE to another folder"
        )
    installs = sum(path.is_symlink() for path in folder.glob("agents/*"))
    free = shutil.disk_usage(nearest).free / 2**30
    return Facility("cache", True, f"{folder}, agents installed: {installs}, free: {free:.1f} GiB")
