"""The fakes as targets: a personality from fakes/, played by the engine in capdrill.fake."""

import compileall
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.history import Json
from capdrill.core.names import FAKE_PREFIX
from capdrill.core.places import FAKES, PACKAGE
from capdrill.inputs.yamldoc import read_yaml
from capdrill.targets.reader import read_target, target_from
from capdrill.targets.spec import Acp, Argv, Cli, Config, Surface, Target, Tui

ENGINE = PACKAGE / "fake"
HONEST = "honest"

_PERSONALITY = ".fake/personality.json"
_FROM_DOCUMENTATION = "built from documentation, and never compared with the real CLI"


@cache
def defects() -> Mapping[str, list[str]]:
    """Each switch of the engine, and the surfaces on which it shows."""
    groups = read_yaml(FAKES / "defects.yaml").entries()
    return {
        name: surfaces.split() for surfaces, group in groups.items() for name in group.entries()
    }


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


def fake_target(name: str) -> Target:
    if name not in fake_names():
        raise InputError(f"unknown fake {name!r}. {suggestion(name, fake_names())}")
    _compile_engine()
    is_defect = name in defects()
    base = HONEST if is_defect else name
    played, model = personality(base), _read(base)[1]
    surfaces = {
        surface: Surface(_played(spec.launch))
        for surface, spec in model.surfaces.items()
        if not isinstance(spec.launch, Tui)  # the engine draws no screen
        and spec.launch.command[0] in programs(played)
        and (not is_defect or surface in defects()[name])
    }
    setup = {
        "installed": False,
        "model_url": "${model_url}",
        "model": "${model}",
        "defects": [name] if is_defect else played["defects"],
    }
    return Target(
        id=FAKE_PREFIX + name,
        surfaces=surfaces,
        config=Config(
            vars={"model": played["model"], "version": played["version"]},
            env={"CAPDRILL_FAKE_VERSION": "${version}"},
            files={_PERSONALITY: played | setup},
        ),
        unknown_model=Config(vars={"model": "unheard-of"}),
        kind="fake",
        untried=_FROM_DOCUMENTATION if played.get("basis") == "documentation" else "",
        mounts=(ENGINE,),
    )


@cache
def _read(name: str) -> tuple[dict[str, Json], Target]:
    """A personality, and the target whose command lines start it.

    A provider's is the real agent's own target file, so that the two cannot drift apart.
    """
    folder = FAKES if name == HONEST else FAKES / "providers"
    entries = read_yaml(folder / f"{name}.yaml").entries()
    target = entries.pop("target")
    played = {key: value.data() for key, value in entries.items() if not key.startswith("x-")}
    if target.is_mapping:
        return played, target_from(target)
    return played, read_target(Path(__file__).with_name("agents") / f"{target.text()}.yaml")


@cache
def _compile_engine() -> None:
    """A sandbox shows the engine read-only, so each start would compile it again."""
    compileall.compile_dir(ENGINE, quiet=2)


def _played(launch: Acp | Cli) -> Acp | Cli:
    if isinstance(launch, Cli):
        return _played_cli(launch)
    return Acp(_on_engine(launch.command), launch.native and _played_cli(launch.native))


def _played_cli(cli: Cli) -> Cli:
    return replace(cli, command=_on_engine(cli.command), program=())


def _on_engine(command: Argv) -> Argv:
    engine = (sys.executable, "-I", "-S", str(ENGINE / "__main__.py"))
    return (*engine, f"${{home}}/{_PERSONALITY}", *command)
