"""From what the user typed to a Setup."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import DEFAULT_PROFILE, FAKE_PREFIX, Selector
from capdrill.inputs.text import typed_path
from capdrill.targets.fakes import fake_target
from capdrill.targets.reader import VERSION, read_target
from capdrill.targets.spec import Config, Profile, Setup, Target

BUILT_IN = Path(__file__).with_name("agents")

# What the client offers is the client's choice, so every ACP target has these.
CLIENT_PROFILES = {
    "terminal": Profile("the client runs commands", Config(client=("terminal",))),
    "fs": Profile("the client reads and writes files", Config(client=("fs",))),
    "editor": Profile("the client offers both terminal and fs", Config(client=("terminal", "fs"))),
}

_FILE = re.compile(r"(?P<path>.+\.ya?ml)(?P<rest>(?:[/@+][^/]*)?)", re.IGNORECASE)


@cache
def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


@cache
def built_in(name: str) -> Target:
    if name not in built_in_names():
        hint = suggestion(name, built_in_names())
        raise InputError(f"unknown target {name!r}. {hint} `capdrill targets` lists them.")
    return replace(read_target(BUILT_IN / f"{name}.yaml"), path=None)


def find_target(text: str) -> tuple[Target, Selector]:
    in_file = _FILE.fullmatch(text)
    if in_file or text.startswith((".", "/", "~")) or ("/" in text and Path(text).is_file()):
        path, rest = (in_file["path"], in_file["rest"]) if in_file else (text, "")
        return read_target(typed_path(path)), Selector.parse(f"file{rest}")
    selector = Selector.parse(text)
    if selector.name.startswith(FAKE_PREFIX):
        return fake_target(selector.name.removeprefix(FAKE_PREFIX)), selector
    return built_in(selector.name), selector


def find_setup(text: str) -> Setup:
    target, selector = find_target(text)
    if target.disabled:
        raise InputError(f"{target.id} is disabled: {target.disabled}")
    surface = selector.surface or next(iter(target.surfaces))
    if surface not in target.surfaces:
        offered = ", ".join(target.surfaces)
        raise InputError(f"{target.id} has no {surface} surface. It has: {offered}.")
    if surface.startswith("acp"):
        target = replace(target, profiles={**CLIENT_PROFILES, **target.profiles})
    profile = selector.profile or DEFAULT_PROFILE
    if profile not in (profiles := [DEFAULT_PROFILE, *target.profiles]):
        raise InputError(f"{target.id} has no profile {profile!r}. {suggestion(profile, profiles)}")
    if selector.version and not target.surfaces[surface].install:
        raise InputError(f"{target.id} is not installed from a registry, so it takes no @version")
    if selector.version and not VERSION.fullmatch(selector.version):
        raise InputError(f"{selector.version!r} is not a version: give an exact one, or 'latest'")
    return Setup(target, surface, selector.version, profile)
