"""The ways to talk to an agent. Each module here but `kit` is one, and names it as SURFACE.

Another package adds one with an entry point in the group `capdrill.surfaces`.
"""

import pkgutil
import re
from collections.abc import Callable
from functools import cache, partial

from capdrill.core.errors import InputError
from capdrill.truth.vocabulary import SURFACES


@cache
def surface_loaders() -> dict[str, Callable[[], object]]:
    from importlib.metadata import entry_points  # slow to import

    found: dict[str, Callable[[], object]] = {
        name.replace("_", "-"): partial(pkgutil.resolve_name, f"{__name__}.{name}:SURFACE")
        for _, name, _ in pkgutil.iter_modules(__path__)
        if name != "kit"
    }
    for entry in sorted(entry_points(group=__name__), key=lambda entry: entry.name):
        if entry.name in found or not re.fullmatch(r"[a-z][a-z0-9-]*", entry.name):
            why = "is taken" if entry.name in found else "must be like app-server"
            raise InputError(f"{entry.value} adds the surface {entry.name!r}, whose name {why}")
        found[entry.name] = entry.load
    return found


def surface_names() -> tuple[str, ...]:
    """The first of these that a target has is its default, whatever the order in its file."""
    return tuple(dict.fromkeys([*SURFACES, *surface_loaders()]))
