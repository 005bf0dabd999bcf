"""The one place where secrets and local paths leave what a run has seen.

Every outcome is made through it. The matrix, the evidence, stores and reports are made from
outcomes, so none of them has anything left to remove.
"""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json, leaves, with_texts
from capdrill.core.observation import Observation
from capdrill.core.places import DATA, user_home
from capdrill.core.secrets import Secrets
from capdrill.core.untrusted import redact
from capdrill.install.spec import Install
from capdrill.sandbox.cache import cache_dir
from capdrill.targets.catalog import find_setup

# A mounted file of up to this size may be a .env or a key, and is read for secrets.
SMALL_FILE_BYTES = 64 * 1024
WOULD_LEAK = "its value would show a secret of the target file"


class Scrubber:
    """`targets` are named as `capdrill run` takes them, and `places` are paths with labels."""

    def __init__(self, *targets: str, places: Iterable[tuple[Path | None, str]] = ()) -> None:
        self._secrets = _secrets_of(targets)
        usual = (cache_dir(), "${cache}"), (DATA, "${capdrill}"), (Path(sys.prefix), "${python}")
        every = (user_home(), "~"), *usual, *places
        self._labels = {str(path): label for path, label in every if path and str(path) != "/usr"}
        # A history says most things many times.
        self.text = cache(self._text)

    def data(self, value: Json) -> Json:
        return with_texts(value, self.text)

    def name(self, name: str | None) -> str | None:
        """A version or an engine is changed only if it surely has a secret."""
        return self.text(name) if name and self._secrets.are_in(name) else name

    def value(self, seen: Observation, *, has_users_commands: bool) -> Observation:
        """A value with a secret cut out would be another value, so it becomes unknown."""
        names = [str(leaf) for _, leaf in leaves(seen.value)]
        for mode, outcomes in seen.value.items() if isinstance(seen.value, dict) else ():
            names += [mode, *outcomes] if has_users_commands else [mode]
        if any(map(self._secrets.are_in, names)):
            return Observation(seen.row, None, WOULD_LEAK)
        if has_users_commands:  # they stay keys of the grid as they were written
            return seen
        value, started = with_texts([seen.value, seen.started], self._without_paths)
        return replace(seen, value=value, started=started)

    def _text(self, text: str) -> str:
        return self._secrets.remove(text, self._labels.items())

    def _without_paths(self, text: str) -> str:
        return redact(text, self._labels.items())


@cache
def _secrets_of(targets: tuple[str, ...]) -> Secrets:
    """Only a user's own file can have any. All of it counts, whatever the surface or profile."""
    found = []
    for target in targets:
        with suppress(InputError):  # a file that cannot be read gives nothing to an agent
            if (setup := find_setup(target)).target.path:
                found += [_as_data(setup.target), *map(_small_file, setup.mounts)]
    return Secrets(found)


def _small_file(path: Path) -> dict[str, str]:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= SMALL_FILE_BYTES:
            return {path.name: path.read_text("utf-8", "replace")}
    return {}


def _as_data(value: object) -> Json:
    if isinstance(value, Install):  # the rest is names of packages, and their checksums
        return [archive.source for archive in value.archives]
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    if isinstance(value, Mapping):
        return {str(key): _as_data(inner) for key, inner in value.items()}
    return list(map(_as_data, value)) if isinstance(value, list | tuple) else value
