"""From what the user typed, or a target file extends, to a target and a setup."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc
from capdrill.core.names import Selector
from capdrill.core.places import typed_path
from capdrill.surfaces import surface_names
from capdrill.targets.checks import check_choice
from capdrill.targets.fakes import fake_target
from capdrill.targets.gateway import behind, find_gateway, gateway_names
from capdrill.targets.reader import base_named, read_extended, split_file, target_from
from capdrill.targets.shipped import BUILT_IN, built_in_names
from capdrill.targets.spec import Target, TargetSetup
from capdrill.truth.vocabulary import DEFAULT_PROFILE, FAKE_PREFIX, THROUGH, agent_id


@cache
def built_in(name: str) -> Target:
    if name.startswith(FAKE_PREFIX):
        return fake_target(name.removeprefix(FAKE_PREFIX), _real)
    if name in gateway_names() and name not in built_in_names():
        raise InputError(f"{name} is a gateway: name an agent, and then --through {name}")
    if name not in built_in_names():
        hint = suggestion(name, built_in_names())
        raise InputError(f"unknown target {name!r}. {hint} `capdrill targets` lists them.")
    return replace(read_target(BUILT_IN / f"{name}.yaml"), path=None, sources=())


def _real(doc: Doc) -> Target:
    """The target that a fake stands in for: one of its own, or a real agent's."""
    return target_from(doc, _base) if doc.is_mapping else built_in(doc.text())


def read_target(path: Path, extended_by: tuple[Path, ...] = ()) -> Target:
    doc = read_extended(path, extended_by)
    if "behind" in doc.entries():
        doc.fail("with `behind`, this is a gateway file: name an agent, and give it to --through")
    return target_from(doc, lambda name: _base(name, (*extended_by, path.resolve())))


def _base(doc: Doc, extended_by: tuple[Path, ...] = ()) -> Target:
    return base_named(doc, extended_by, read_target, lambda name: built_in(agent_id(name)))


def find_target(text: str) -> tuple[Target, Selector]:
    path, rest = split_file(text)
    if path:
        return read_target(typed_path(path)), Selector.parse(f"file{rest}", surface_names())
    selector = Selector.parse(text, surface_names())
    return built_in(selector.name), selector


def find_setup(text: str, usual_surface: str = "") -> TargetSetup:
    """`usual_surface` is that behind a gateway. It is taken if the text names none."""
    agent, _, through = text.partition(THROUGH)
    if through:
        gateway = find_gateway(through)
        return behind(gateway, find_setup(agent, gateway.behind))
    target, selector = find_target(text)
    if target.disabled:
        raise InputError(f"{target.id} is disabled: {target.disabled}")
    surface = selector.surface or usual_surface or next(iter(target.surfaces))
    if surface not in target.surfaces:
        offered = ", ".join(target.surfaces)
        why = "" if selector.surface else ", by which the gateway drives its agent"
        raise InputError(f"{target.id} has no {surface} surface{why}. It has: {offered}.")
    setup = TargetSetup(target, surface, selector.version, selector.profile or DEFAULT_PROFILE)
    check_choice(setup)
    return setup
