"""capdrill targets"""

from collections.abc import Iterator
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.jsondata import Json
from capdrill.install.agents import is_cached
from capdrill.reports.terminal import echo, wrap
from capdrill.surfaces.acp import Acp
from capdrill.targets.catalog import find_target
from capdrill.targets.fakes import descriptions, fake_names
from capdrill.targets.gateway import gateway_names
from capdrill.targets.local import find_local
from capdrill.targets.shipped import built_in_names
from capdrill.targets.spec import Target, TargetSetup
from capdrill.truth.vocabulary import FAKE_PREFIX


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET]...", help="Names or target files. Default: all built in."),
    ] = None,
    fakes: Annotated[bool, typer.Option("--fakes", help="List the fakes too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List what can be drilled, and why not. Starts nothing, and asks no registry."""
    wanted = [*(names or built_in_names()), *(FAKE_PREFIX + n for n in fake_names() if fakes)]
    entries = [_entry(find_target(name)[0]) for name in wanted]
    if as_json:
        print(json_text({"format_version": 1, "targets": entries}), end="")
        return
    lines = [line for entry in entries for line in _lines(entry)]
    editor = f"Every ACP surface also has the profiles {', '.join(Acp.PROFILES)}."
    gateways = f"Gateways for `run --through`: {', '.join(gateway_names())}."
    echo(
        [
            *lines,
            "",
            editor,
            *wrap(gateways, ""),
            *([] if fakes or names else ["--fakes lists the fakes."]),
        ]
    )


def _entry(target: Target) -> dict[str, Json]:
    surfaces = {name: _surface(TargetSetup(target, name)) for name in target.surfaces}
    why_not = ""
    if target.disabled:
        why_not = f"disabled: {target.disabled}"
    elif target.needs_account:
        why_not = "it needs an account, so it can be drilled only with --live"
    elif all(surface["state"] == "missing" for surface in surfaces.values()):
        why_not = "its program is not on PATH, and its target file names no package"
    return {
        "id": target.id,
        "kind": target.kind,
        "about": descriptions().get(target.id.removeprefix(FAKE_PREFIX), "")
        if target.kind == "fake"
        else "",
        "drillable": not why_not,
        "why_not": why_not,
        "disabled": target.disabled,
        "needs_account": target.needs_account,
        "untried": target.untried,
        "licence": target.licence,
        "terms": target.terms,
        "surfaces": surfaces,
        "profiles": {name: profile.about for name, profile in target.profiles.items()},
    }


def _surface(setup: TargetSetup) -> dict[str, Json]:
    if install := setup.install:
        state = "cached" if is_cached(install) else "not cached"
        package = {"registry": install.registry, "package": install.main.name}
        return package | {"pin": install.main.version, "state": state}
    try:
        find_local(setup)
    except InputError:
        return {"state": "missing"}
    return {"state": "present"}


def _lines(entry: dict[str, Json]) -> Iterator[str]:
    if entry["kind"] == "fake":
        about = "; ".join(filter(None, (entry["about"], entry["untried"])))
        surfaces = ", ".join(entry["surfaces"])
        yield from wrap(f"({surfaces}) {about}", f"{entry['id']}  ")
        return
    credits = "; ".join(f"{key}: {entry[key]}" for key in ("licence", "terms") if entry[key])
    yield from wrap(credits, f"{entry['id']}  ")
    for name, surface in entry["surfaces"].items():
        source = "{package} {pin} from {registry}" if "pin" in surface else "a program of its own"
        yield from wrap(f"{source.format(**surface)}, {surface['state']}", f"  {name:<11} ")
    for name, about in entry["profiles"].items():
        yield from wrap(about, f"  {'+' + name:<11} ")
    for key, title in (("why_not", "cannot"), ("untried", "untried")):
        if entry[key]:
            yield from wrap(entry[key], f"  {title:<12}")
