"""What can be checked only on a whole target file: its variables, and where its files go.

The profile and the version that a user chooses of it are checked here too.
"""

import re
from collections.abc import Collection, Iterator

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.yamldoc import Doc
from capdrill.surfaces.kit.config import Config, Place, path_in
from capdrill.surfaces.kit.keys import read_path, refuse_path
from capdrill.surfaces.kit.template import FROM_ENVIRONMENT, PLACES, SLOTS, names_in
from capdrill.targets.packages import VERSION
from capdrill.targets.spec import Target, TargetSetup

_KEYS: dict[Place, str] = {"home": "files", "workspace": "workspace"}
_NO_COMMAND_LINES = {"vars", "env", "setup", "mcp_servers", *_KEYS.values()}


def pin_here(root: Doc) -> None:
    """In a file that another extends, ${here} is still the folder of the file that says it."""
    folder = str(root.path.absolute().parent).replace("${", "$${")
    for doc, _ in _scalars(root):
        doc.node.value = re.sub(r"(?<!\$)\$\{here\}", lambda _: folder, doc.node.value)


def check_references(root: Doc, base: Target, more: Collection[str]) -> None:
    scalars = list(_scalars(root))
    declared = {doc.text() for doc, keys in scalars if keys[-1:] == ("vars",)}
    known = {*PLACES, *SLOTS, *declared, *(name for each in _configs(base) for name in each.vars)}
    known.update(more)
    for doc, keys in scalars:
        if "\0" in doc.text():
            doc.fail("a NUL character cannot be passed to a program")
        for name in names_in(doc.text()):
            escape = f"For the text itself, write $${{{name}}}."
            if name.startswith(FROM_ENVIRONMENT) and keys[-1:] == ("command",):
                continue
            if name not in known:
                doc.fail(f"unknown variable ${{{name}}}. {suggestion(name, known)} {escape}")
            if name in SLOTS and _NO_COMMAND_LINES.intersection(keys):
                doc.fail(f"${{{name}}} has a value only in a command line. {escape}")


def check_files(root: Doc, target: Target) -> None:
    """In every setup, since a profile's variable can move a file that the top of the file names."""
    # No real path has a NUL, so none can pass for the home.
    places = {name: f"/\0{name}" for name in PLACES} | {"here": str(root.path.absolute().parent)}
    for config in _configs(target):
        for place, key in _KEYS.items():
            for name in config.files_in(place):
                if path_in(place, name, config.values(places)) is None:
                    names = (doc for doc, keys in _scalars(root) if keys[-1:] == (key,))
                    written = next((doc for doc in names if read_path(place, doc) == name), None)
                    refuse_path(place, written or root, written.text() if written else name)


def check_choice(setup: TargetSetup) -> None:
    """The file has the profile, and can be installed at the version. It may be a gateway's."""
    name, install = setup.target.id, setup.section.install
    if setup.profile not in setup.profiles:
        hint = suggestion(setup.profile, setup.profiles)
        raise InputError(f"{name} has no profile {setup.profile!r}. {hint}")
    if not setup.version:
        return
    if not install or install.archives:
        raise InputError(f"{name} is not installed from a registry, so it takes no @version")
    parts = setup.version.split(",", 1) if install.own_engine else [setup.version]
    if not all(map(VERSION.fullmatch, parts)):
        raise InputError(f"{setup.version!r} is not a version: give an exact one, or 'latest'")


def _configs(target: Target) -> Iterator[Config]:
    yield from [] if target.surfaces else [target.config]
    for surface in target.surfaces:
        for profile in TargetSetup(target, surface).profiles:
            config = TargetSetup(target, surface, profile=profile).config
            overlays = (Config(), target.unknown_model, target.surfaces[surface].hooks)
            yield from (config.overlaid(overlay) for overlay in overlays if overlay)


def _scalars(doc: Doc, keys: tuple[str, ...] = ()) -> Iterator[tuple[Doc, tuple[str, ...]]]:
    """Every key and value, each with the keys that lead to it."""
    if doc.is_mapping:
        for key, value in doc.pairs():
            yield key, keys
            yield from _scalars(value, (*keys, key.text().lower()))
    elif doc.is_list:
        for item in doc.items():
            yield from _scalars(item, keys)
    else:
        yield doc, keys
