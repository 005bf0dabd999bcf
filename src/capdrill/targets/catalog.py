"""From what the user typed, or a target file extends, to a target and a setup."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc, read_yaml
from capdrill.core.names import Selector
from capdrill.core.places import typed_path
from capdrill.surfaces import surface_names
from capdrill.targets.checks import check_choice, pin_here
from capdrill.targets.fakes import fake_target
from capdrill.targets.gateway import behind, find_gateway
from capdrill.targets.reader import split_file, target_from
from capdrill.targets.shipped import BUILT_IN, built_in_names
from capdrill.targets.spec import Target, TargetSetup
from capdrill.truth.vocabulary import DEFAULT_PROFILE, FAKE_PREFIX, THROUGH, agent_id


@cache
def built_in(name: str) -> Target:
    if name.startswith(FAKE_PREFIX):
        return fake_target(name.removeprefix(FAKE_PREFIX), _real)
    if name not in built_in_names():
        hint = suggestion(name, built_in_names())
        raise InputError(f"unknown target {name!r}. {hint} `capdrill targets` lists them.")
    return replace(read_target(BUILT_IN / f"{name}.yaml"), path=None, sources=())


def _real(doc: Doc) -> Target:
    """The target that a fake stands in for: one of its own, or a real agent's."""
    return target_from(doc, _base) if doc.is_mapping else built_in(doc.text())


def read_target(path: Path, extended_by: tuple[Path, ...] = ()) -> Target:
    doc = read_yaml(path)
    if extended_by:
        pin_here(doc)
    return target_from(doc, lambda name: _base(name, (*extended_by, path.resolve())))


def _base(doc: Doc, extended_by: tuple[Path, ...] = ()) -> Target:
    name = doc.text().strip()
    path = Path(os.path.normpath(doc.path.parent / typed_path(name.removeprefix("${here}/"))))
    if re.search(r"\.(ya?ml|json)$|^[./~]", name, re.IGNORECASE):
        if not os.path.isfile(path):  # noqa: PTH113 - pathlib's raises for a name that is too long
            doc.fail(f"there is no file {name!r} to extend")
        if path.resolve() in extended_by:
            doc.fail(f"{name!r} extends this file in turn")
        return read_target(path, extended_by)
    if re.search("[/@+]", name):
        doc.fail("`extends` takes a whole target. Put /SURFACE, @VERSION or +PROFILE after yours")
    try:
        return built_in(agent_id(name))
    except InputError as error:
        doc.fail(str(error))


def find_target(text: str) -> tuple[Target, Selector]:
    path, rest = split_file(text)
    if path:
        return read_target(typed_path(path)), Selector.parse(f"file{rest}", surface_names())
    selector = Selector.parse(text, surface_names())
    return built_in(selector.name), selector


def find_setup(text: str, usual_surface: str = "") -> TargetSetup:
    """`usual_surface` is the one to take if the text names none."""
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
        raise InputError(f"{target.id} has no {surface} surface. It has: {offered}.")
    setup = TargetSetup(target, surface, selector.version, selector.profile or DEFAULT_PROFILE)
    check_choice(setup)
    return setup
