"""Gateway files: reading one, finding it by name, and putting it before an agent."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc, read_yaml
from capdrill.core.names import Selector
from capdrill.core.places import typed_path
from capdrill.surfaces import surface_names
from capdrill.surfaces.kit.config import Config
from capdrill.targets.checks import check_choice, pin_here
from capdrill.targets.fakes import fake_gateway, fake_gateway_names
from capdrill.targets.lacks import LACKS, WAYS_TO_REOPEN
from capdrill.targets.reader import overlay, split_file, target_from, top_of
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
    config = own.section.config.overlaid(gateway.agents.get(agent.target.id, Config()))
    target = replace(own.target, surfaces={own.surface: replace(own.section, config=config)})
    return replace(agent, through=replace(gateway, setup=replace(own, target=target)))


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
    doc = read_yaml(path)
    if extended_by:
        pin_here(doc)
    top = top_of(doc, _KEYS)
    base = _base(top["extends"], (*extended_by, path.resolve())) if "extends" in top else None
    target = target_from(doc, lambda _: base.setup.target if base else Target(), _KEYS, _VARIABLES)
    if len(target.surfaces) != 1:
        doc.fail("a gateway file has one surface, by which capdrill drives it, such as `acp:`")
    if not (base or "behind" in top):
        doc.fail("'behind' is missing: name the surface by which it drives its agent, such as acp")
    setup = TargetSetup(target, next(iter(target.surfaces)))
    gateway = replace(base or Gateway(setup, "", ""), setup=setup, name=str(target.path))
    if "behind" in top:
        gateway = replace(gateway, behind=top["behind"].word(surface_names(), "surface"))
    if "lacks" in top:
        words = (each.word([*LACKS, *ROWS], "lack") for each in top["lacks"].items())
        lacks = frozenset(words)
        if lacks & WAYS_TO_REOPEN and not setup.launch.HAS_HANDSHAKE:
            lacks |= WAYS_TO_REOPEN  # only ACP has two
        gateway = replace(gateway, lacks=lacks)
    if "agents" in top:
        gateway = replace(gateway, agents=_agents(top["agents"], gateway))
    if "patience" in top:
        gateway = replace(gateway, patience=_patience(top["patience"]))
    return gateway


def _base(doc: Doc, extended_by: tuple[Path, ...]) -> Gateway:
    name = doc.text().strip()
    if not split_file(name)[0]:
        try:
            return _built_in(name.lower())
        except InputError as error:
            doc.fail(str(error))
    path = doc.path.parent / typed_path(name.removeprefix("${here}/"))
    if path.resolve() in extended_by:
        doc.fail(f"{name!r} extends this file in turn")
    return _read(path, extended_by)


def _agents(doc: Doc, base: Gateway) -> dict[str, Config]:
    agents = dict(base.agents)
    for name, config in doc.entries().items():
        agents[agent_id(name)] = overlay(agents.get(agent_id(name)), config) or Config()
    return agents


def _patience(doc: Doc) -> float:
    if not 0 < doc.number() <= MOST_PATIENCE:
        doc.fail(f"`patience` is a number of seconds from 1 to {MOST_PATIENCE}")
    return doc.number()
