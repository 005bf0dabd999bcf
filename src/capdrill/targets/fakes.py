"""The fakes as targets: a personality from fakes/, played by the engine, or its relay.

A defect's file is only parsed here. It is run by the engine, in the fake's own process.
"""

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
from capdrill.surfaces.acp import Acp
from capdrill.surfaces.kit.config import Config
from capdrill.surfaces.kit.surface import NOT_IN_RECIPE
from capdrill.targets.spec import Section, Target
from capdrill.truth.vocabulary import FAKE_PREFIX

ENGINE = PACKAGE / "fakes" / "engine"
DEFECTS = FAKES / "defects"
GATEWAYS = FAKES / "gateways"
HONEST = "honest"
RELAY = "relay"
# The surfaces that the engine speaks.
SURFACES = ("acp", "acp2", "cli", "stream-json", "app-server")

_START_ENGINE = (sys.executable, "-I", "-S", str(ENGINE / "__main__.py"))
_FROM_DOCUMENTATION = "built from documentation, and never compared with the real CLI"


@cache
def defects(folder: Path = DEFECTS) -> Mapping[str, Path]:
    """The file of each defect, by its name."""
    return {path.stem.replace("_", "-"): path for path in sorted(folder.glob("*.py"))}


@cache
def descriptions() -> dict[str, str]:
    return {name: ast.get_docstring(_parsed(path)) or "" for name, path in defects().items()}


def surfaces_of(name: str) -> tuple[str, ...]:
    """The surfaces on which a fake can be drilled, if it has a command for them."""
    return _declared(defects().get(name), "SURFACES") or SURFACES


def provider_names() -> list[str]:
    return sorted(path.stem for path in (FAKES / "providers").glob("*.yaml"))


def fake_names() -> list[str]:
    return [HONEST, *defects(), *provider_names()]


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
    played = personality(base)
    # Providers can share a home.
    file = f".fake{'' if base == HONEST else f'-{base}'}/personality.json"
    setup = {
        "installed": False,
        "model_url": "${model_url}",
        "model": "${model}",
        "defects": [name] if name in defects() else played["defects"],
    }
    config = Config(
        vars={"model": played["model"], "version": played["version"]},
        env={"CAPDRILL_FAKE_VERSION": "${version}"},
        files={file: played | setup},
    )
    return Target(
        id=FAKE_PREFIX + name,
        surfaces={
            surface: replace(_played(section, base), install=None, config=config)
            for surface, section in real(_read(base)[1]).surfaces.items()
            if surface in surfaces_of(name) and section.launch.command[0] in programs(played)
        },
        config=config,
        unknown_model=Config(vars={"model": "unheard-of"}),
        kind="fake",
        untried=_FROM_DOCUMENTATION if played.get("basis") == "documentation" else "",
        mounts=(ENGINE, DEFECTS),
        launcher=(*_START_ENGINE, f"${{home}}/{file}"),
    )


def fake_gateway_names() -> list[str]:
    return [RELAY, *defects(GATEWAYS)]


def fake_gateway(name: str) -> tuple[Target, tuple[str, ...]]:
    """The relay, honest or with one defect, and what it says that it lacks."""
    if name not in fake_gateway_names():
        raise InputError(f"unknown fake gateway {name!r}. {suggestion(name, fake_gateway_names())}")
    _compile_engine()
    defect = defects(GATEWAYS).get(name)
    launch = Acp((RELAY, "${agent.command}", *([name] if defect else [])))
    target = Target(
        id=FAKE_PREFIX + name,
        surfaces={"acp": Section(launch, None, Config(), FAKES, written={})},
        kind="fake",
        mounts=(ENGINE, GATEWAYS),
        launcher=_START_ENGINE,
    )
    return target, _declared(defect, "LACKS")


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
    entries.pop("shows", None)
    return {key: value.data() for key, value in entries.items() if not key.startswith("x-")}, target


def _declared(defect: Path | None, constant: str) -> tuple[str, ...]:
    """The words that a defect's file assigns to a constant, if it does."""
    for statement in _parsed(defect).body if defect else ():
        match statement:
            case ast.Assign([ast.Name(name)], value) if name == constant:
                return tuple(ast.literal_eval(value))
    return ()


@cache
def _parsed(defect: Path) -> ast.Module:
    return ast.parse(defect.read_bytes())


@cache
def _compile_engine() -> None:
    """A sandbox shows the engine read-only, so each start would compile it again."""
    compileall.compile_dir(ENGINE, quiet=2)
