"""The fakes as targets: a personality from fakes/, played by the engine."""

import ast
import compileall
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc, read_yaml
from capdrill.core.jsondata import Json
from capdrill.core.places import FAKES, PACKAGE
from capdrill.surfaces.kit.config import Config
from capdrill.surfaces.kit.surface import NOT_IN_RECIPE
from capdrill.targets.spec import Section, Target
from capdrill.truth.vocabulary import FAKE_PREFIX

ENGINE = PACKAGE / "fakes" / "engine"
HONEST = "honest"
# The surfaces that the engine speaks.
SURFACES = ("acp", "acp2", "cli", "stream-json", "app-server")

_PERSONALITY = ".fake/personality.json"
_FROM_DOCUMENTATION = "built from documentation, and never compared with the real CLI"


@cache
def defects() -> Mapping[str, list[str]]:
    """Each switch of the engine, and the surfaces on which it shows."""
    groups = read_yaml(FAKES / "defects.yaml").entries()
    return {
        name: surfaces.split() for surfaces, group in groups.items() for name in group.entries()
    }


def filters() -> dict[str, Path]:
    """The fakes that are one file: the honest agent, with a filter on what it sends."""
    return {path.stem.replace("_", "-"): path for path in sorted(FAKES.glob("*.py"))}


@cache
def descriptions() -> dict[str, str]:
    groups = read_yaml(FAKES / "defects.yaml").entries().values()
    found = {name: about.text() for group in groups for name, about in group.entries().items()}
    modules = {name: ast.parse(path.read_bytes()) for name, path in filters().items()}
    return found | {name: ast.get_docstring(module) or "" for name, module in modules.items()}


def provider_names() -> list[str]:
    return sorted(path.stem for path in (FAKES / "providers").glob("*.yaml"))


def fake_names() -> list[str]:
    return [HONEST, *defects(), *filters(), *provider_names()]


def personality(name: str) -> dict[str, Json]:
    """What the engine is told about the honest agent or a provider, less how it is set up."""
    return {"defects": [], **_read(name)[0]}


def programs(played: Mapping[str, Json]) -> list[str]:
    """The executables that a personality has."""
    return sorted({command.split()[0] for command in played["commands"]})


def fake_target(name: str, real: Callable[[Doc], Target]) -> Target:
    """A provider's command lines are those of the real agent's file, so the two cannot drift."""
    if name not in fake_names():
        raise InputError(f"unknown fake {name!r}. {suggestion(name, fake_names())}")
    _compile_engine()
    base = name if name in provider_names() else HONEST
    played, own_file = personality(base), [filters()[name]] if name in filters() else []
    setup = {
        "installed": False,
        "model_url": "${model_url}",
        "model": "${model}",
        "defects": [name] if name in defects() else played["defects"],
    }
    config = Config(
        vars={"model": played["model"], "version": played["version"]},
        env={"CAPDRILL_FAKE_VERSION": "${version}"},
        files={_PERSONALITY: played | setup},
    )
    engine = (sys.executable, "-I", "-S", str(ENGINE / "__main__.py"))
    return Target(
        id=FAKE_PREFIX + name,
        surfaces={
            surface: replace(_played(section, base), install=None, config=config)
            for surface, section in real(_read(base)[1]).surfaces.items()
            if surface in defects().get(name, SURFACES)
            and section.launch.command[0] in programs(played)
        },
        config=config,
        unknown_model=Config(vars={"model": "unheard-of"}),
        kind="fake",
        untried=_FROM_DOCUMENTATION if played.get("basis") == "documentation" else "",
        mounts=(ENGINE, *own_file),
        launcher=(*engine, *map(str, own_file), f"${{home}}/{_PERSONALITY}"),
    )


def _played(section: Section, name: str) -> Section:
    """A provider's fake has no hooks, and none of the flags that only one drill uses."""
    if name == HONEST:
        return section
    unset: dict[str, Json] = {
        each.name: each.default_factory() if callable(each.default_factory) else each.default
        for each in fields(section.launch)
        if each.metadata == NOT_IN_RECIPE
    }
    return replace(section, launch=replace(section.launch, **unset), hooks=None)


@cache
def _read(name: str) -> tuple[dict[str, Json], Doc]:
    """A personality, and what it says of the target whose command lines start it."""
    folder = FAKES if name == HONEST else FAKES / "providers"
    entries = read_yaml(folder / f"{name}.yaml").entries()
    target = entries.pop("target")
    return {key: value.data() for key, value in entries.items() if not key.startswith("x-")}, target


@cache
def _compile_engine() -> None:
    """A sandbox shows the engine read-only, so each start would compile it again."""
    compileall.compile_dir(ENGINE, quiet=2)
