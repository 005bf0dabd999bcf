"""What a project's tests need of this machine: toolchains, and packages outside the project."""

import contextlib
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from capdrill.core.places import user_home
from capdrill.sandbox.mounts import is_private, program_mounts
from capdrill.sandbox.view import STORES

# Tests start these without naming them anywhere that capdrill reads.
TOOLCHAINS = (
    *("node", "npm", "npx", "pnpm", "yarn", "bun", "deno", "python", "python3", "uv"),
    *("go", "cargo", "java", "ruby", "make", "git", "curl", "jq"),
)


def needed_by(command: Sequence[str], project: Path) -> set[Path]:
    words = re.findall(r"[\w.+-]+", " ".join([*command, *_package_scripts(project)]))
    found = filter(None, map(shutil.which, {command[0], *words, *TOOLCHAINS}))
    programs = [*(Path(each).absolute() for each in found), *project.glob("*/bin/python")]
    mounts = {mount for program in programs for mount in program_mounts(program)}
    # The project's own copy has its programs, and hides what it should.
    outside = {path for path in mounts if not path.is_relative_to(project)}
    return {*outside, *_packages_outside(project), *stores().values()}


def stores() -> dict[str, Path]:
    """Each store that the user has, by its place in a home."""
    return {name: user_home() / name for name in STORES if (user_home() / name).is_dir()}


def _package_scripts(project: Path) -> list[str]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        return list(
            map(str, json.loads((project / "package.json").read_bytes())["scripts"].values())
        )
    return []


def _packages_outside(project: Path) -> Iterator[Path]:
    """A workspace has its packages above it, and links to its siblings among them."""
    for folder in (project, *project.parents):
        if folder != project and is_private(folder):
            break
        if (modules := folder / "node_modules").is_dir():
            links = filter(Path.is_symlink, (*modules.glob("*"), *modules.glob("@*/*")))
            targets = {modules, modules.resolve(), *(link.resolve() for link in links)}
            outside = (path for path in targets if not path.is_relative_to(project))
            yield from (path for path in outside if not is_private(path))
