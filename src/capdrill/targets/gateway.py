"""Gateway files: reading one, finding it by name, and putting it before an agent."""

import re
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc
from capdrill.core.names import Selector
from capdrill.core.places import typed_path
from capdrill.surfaces import surface_names
from capdrill.surfaces.kit.config import Config
from capdrill.targets.checks import check_choice
from capdrill.targets.fakes import fake_gateway, fake_gateway_names
from capdrill.targets.lacks import LACKS, WAYS_TO_REOPEN
from capdrill.targets.reader import (
    base_named,
    overlay,
    read_extended,
    split_file,
    target_from,
    top_of,
)
from capdrill.targets.shipped import built_in_names
from capdrill.targets.spec import Gateway, Target, TargetSetup
from capdrill.truth.rows import ROWS
from capdrill.truth.vocabulary import DEFAULT_PROFILE, FAKE_PREFIX, agent_id

BUILT_IN = Path(__file__).with_name("gateways")
MOST_PATIENCE = 3600

_KEYS = ("behind", "lacks", "agents", "patience")
_VARIABLES = ("agent.command", "agent.id")


def gateway_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def find_gateway(text: str) -> Gateway:
    """NAME[@VERSION][+PROFILE], fake:NAME, or a gateway file."""
    path, rest = split_file(text)
    selector = Selector.parse(f"file{rest}" if path else text)
    gateway = _read(typed_path(path)) if path else _built_in(selector.name)
    setup = replace(
        gateway.setup, version=selector.version, profile=selector.profile or DEFAULT_PROFILE
    )
    name = setup.target.id
    if setup.target.disabled:
        raise InputError(f"{name} is disabled: {setup.target.disabled}")
    if selector.surface:
        raise InputError(f"{name} takes no /SURFACE: a gateway file has only one")
    check_choice(setup)
    if "," in (setup.version or ""):
        raise InputError(f"{setup.version!r} is not a version: a gateway has no engine to name")
    return replace(gateway, setup=setup)


def behind(gateway: Gateway, agent: TargetSetup) -> TargetSetup:
    """The agent, with the gateway before it and configured for it."""
    own = gateway.setup
    if agent.surface != gateway.behind:
        raise InputError(
            f"{own.target.id} drives its agent over {gateway.behind}, not {agent.surface}"
        )
    _refuse_misspelt(gateway, agent.target.id)
    config = own.section.config.overlaid(gateway.agents.get(agent.target.id, Config()))
    target = replace(own.target, surfaces={own.surface: replace(own.section, config=config)})
    return replace(agent, through=replace(gateway, setup=replace(own, target=target)))


def _refuse_misspelt(gateway: Gateway, agent: str) -> None:
    """An entry may be for any user's own agent, so only a near miss is taken for a mistake."""
    unknown = () if agent in gateway.agents else gateway.agents.keys() - built_in_names()
    if near := get_close_matches(agent, unknown, cutoff=0.8):
        raise InputError(
            f"{gateway.name}: `agents` has {near[0]!r}, and the agent is {agent!r}. "
            f"Correct it, or if they are two agents, add `{agent}: {{}}`."
        )


def _extensible(name: str) -> Gateway:
    if name.startswith(FAKE_PREFIX):
        raise InputError("a fake gateway has no file to extend")
    return _built_in(name)


@cache
def _built_in(name: str) -> Gateway:
    fakes = [FAKE_PREFIX + each for each in fake_gateway_names()]
    if name in fakes:
        target, lacks = fake_gateway(name.removeprefix(FAKE_PREFIX))
        return Gateway(TargetSetup(target, "acp"), name, "acp", frozenset(lacks))
    if name not in gateway_names():
        hint = suggestion(name, fakes if name.startswith(FAKE_PREFIX) else gateway_names())
        raise InputError(f"unknown gateway {name!r}. {hint} Your own is a file: ./NAME.yaml")
    return replace(_read(BUILT_IN / f"{name}.yaml"), name=name)


def _read(path: Path, extended_by: tuple[Path, ...] = ()) -> Gateway:
    doc, chain = read_extended(path, extended_by), (*extended_by, path.resolve())
    top = top_of(doc, _KEYS)
    base = base_named(top["extends"], chain, _read, _extensible) if "extends" in top else None
    below = base.setup.target if base else Target()
    if len(top.keys() & surface_names() | below.surfaces.keys()) != 1:
        doc.fail("a gateway file has one surface, by which capdrill drives it, such as `acp:`")
    target = target_from(doc, lambda _: below, _KEYS, _VARIABLES)
    if not (base or "behind" in top):
        doc.fail("'behind' is missing: name the surface by which it drives its agent, such as acp")
    setup = TargetSetup(target, next(iter(target.surfaces)))
    gateway = replace(base or Gateway(setup, "", ""), setup=setup, name=str(target.path))
    if "behind" in top:
        gateway = replace(gateway, behind=top["behind"].word(surface_names(), "surface"))
    if "lacks" in top:
        lacks = frozenset(map(_lack, top["lacks"].items()))
        if lacks & WAYS_TO_REOPEN and not setup.launch.HAS_HANDSHAKE:
            lacks |= WAYS_TO_REOPEN  # only ACP has two
        gateway = replace(gateway, lacks=lacks)
    if "agents" in top:
        gateway = replace(gateway, agents=_agents(top["agents"], gateway))
    if "patience" in top:
        gateway = replace(gateway, patience=_patience(top["patience"]))
    return gateway


def _lack(doc: Doc) -> str:
    text = doc.text().strip()
    if "," in text:
        doc.fail(f"`lacks` is a list: write [{text}]")
    if words := [word for word, lack in LACKS.items() if text in lack.methods]:
        doc.fail(f"`lacks` calls the method {text} {' or '.join(map(repr, words))}")
    return doc.word([*LACKS, *ROWS], "lack")


def _agents(doc: Doc, base: Gateway) -> dict[str, Config]:
    agents = dict(base.agents)
    for name, config in doc.entries().items():
        if not re.fullmatch(r"[\w.:-]+", name.strip()):
            config.fail(f"`agents` takes an agent's id alone, such as claude-code, not {name!r}")
        agents[agent_id(name)] = overlay(agents.get(agent_id(name)), config) or Config()
    return agents


def _patience(doc: Doc) -> float:
    if not 0 < doc.number() <= MOST_PATIENCE:
        doc.fail(f"`patience` is a number of seconds from 1 to {MOST_PATIENCE}")
    return doc.number()
