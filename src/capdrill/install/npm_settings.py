"""The settings that the user's own `npm install` has in this folder, as npm itself reads them."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path

from capdrill.core.untrusted import one_line
from capdrill.install.step import once_for_each_environment, run_outside, without_login
from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import InstallFailed, without_addresses

_READER = Path(__file__).with_suffix(".cjs")


@dataclass(frozen=True)
class NpmSettings:
    # The text of one file that says where and how to fetch. It holds tokens.
    npmrc: str = field(repr=False)
    # By the name of the setting: the default registry, and each scope's.
    registries: Mapping[str, str] = field(repr=False)
    # The other settings that decide which packages an install gets, as the user wrote them.
    choices: Sequence[object]
    # What `before` or `min-release-age` comes to, and patterns of names that it does not hold for.
    before: str | None
    exempt: Sequence[str]

    @property
    def identity(self) -> object:
        """What tells one install from another of the same name and version."""
        places = sorted((name, without_login(url)) for name, url in self.registries.items())
        return places, self.choices, self.exempt

    def cutoff(self, package: str = "") -> datetime | None:
        if not self.before or any(fnmatchcase(package, pattern) for pattern in self.exempt):
            return None
        return datetime.fromisoformat(self.before)


@once_for_each_environment
def npm_settings() -> NpmSettings:
    """The npm on PATH is asked first, since the global file of each npm is in its own prefix."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if node and npm and (own := _read(node, npm)):
        return own
    if provided := _read(str(runtimes.node()), ""):
        return provided
    raise InstallFailed(f"there is no npm beside {runtimes.node()}")


def _read(node: str, npm: str) -> NpmSettings | None:
    """None if that Node does not start, or has no npm."""
    done = run_outside([node, str(_READER), npm], {"npm_config_global": "false"})
    if done.returncode or not done.stdout:
        return None
    answer = json.loads(done.stdout.splitlines()[-1])
    if "error" in answer:
        cause = one_line(without_addresses(answer["error"]))
        raise InstallFailed(f"cannot read npm's settings: {cause}")
    return NpmSettings(**answer)
