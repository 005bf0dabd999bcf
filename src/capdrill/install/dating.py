"""Turns an install into that of a given day: which day it is, and which versions it had."""

import contextlib
import json
from dataclasses import replace

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.versions import is_tag
from capdrill.install.agents import is_cached
from capdrill.install.cutoff import is_open, last_day, naming_cutoff, settings_of
from capdrill.install.registries import Published, published
from capdrill.install.spec import AS_RELEASED, Install, Package
from capdrill.sandbox import cache
from capdrill.sandbox.cache import NoDates, NotPublished
from capdrill.truth.versions import order


class NotYetReleased(NotPublished):
    """It exists, and did not on that day."""


def dated(install: Install, as_of: str) -> Install:
    """With a day and exact versions. An engine at `latest` is the newest of that day.

    The answer is noted, so that what is in the cache needs no registry.
    """
    if install.archives:
        raise NoDates(f"{install.main.name} comes as an archive, which has no day of release")
    origin = install.registry, settings_of(install).identity
    note = cache.entry("days", install.main.name, origin, install.packages, as_of)
    if install.main.version[0].isdigit():
        with contextlib.suppress(OSError, ValueError, TypeError):
            if is_cached(known := _at(install, *json.loads(note.read_bytes()))):
                return known
    with naming_cutoff(install):
        day, versions = _ask_registry(install, as_of)
    found = _at(install, day, versions)
    if not is_open(found):
        with contextlib.suppress(OSError, InputError):  # a cache that cannot be written to
            write_atomically(note, json.dumps([day, versions]))
    return found


def _at(install: Install, day: str, versions: list[str]) -> Install:
    pairs = zip(install.packages, versions, strict=True)
    return replace(install, packages=tuple(Package(p.name, v) for p, v in pairs), as_of=day)


def _ask_registry(install: Install, as_of: str) -> tuple[str, list[str]]:
    listed = {each: published(install.only(each)) for each in install.packages}
    main, engine = install.main, install.own_engine
    named = [main] if as_of == AS_RELEASED or main.version != "latest" else []
    named += [engine] if engine and engine.version != "latest" else []
    exact = {each: listed[each].exact(each.version) for each in named}
    days = {each: listed[each].day_of(version) for each, version in exact.items()}
    # An adapter and an engine that were both named first existed together on the later day.
    day = min(max(days.values()) if as_of == AS_RELEASED else as_of, last_day(install))
    for each, released in days.items():
        if released > day:
            raise NotYetReleased(
                f"{each.name} {exact[each]} was released on {released}, after {day}. "
                "@latest is the newest version of that day"
            )
    return day, [exact.get(each) or _of_day(each, listed[each], day) for each in install.packages]


def _of_day(package: Package, found: Published, day: str) -> str:
    """Its pin, or else the newest older release that there was."""
    pin = found.exact(package.version)
    if found.day_of(pin) <= day:
        return pin
    older = [each for each in found.released_by(day) if order(each) < order(pin)]
    if not older:
        which = "" if is_tag(package.version) else f" up to {pin}"
        raise NotYetReleased(f"the registry has no {found.name}{which} from {day} or before")
    return older[-1]
