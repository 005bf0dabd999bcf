"""The user's project in a sandbox: a copy that may be changed, at the path of the original.

It lacks what `view` leaves out of any folder, but for the dot files that configure test tools.
Installed packages are too many to copy, so they get an overlay that takes the changes.
"""

import os
import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from capdrill.sandbox.container import Bind
from capdrill.sandbox.view import Way, is_open, make, ways_into

# Larger files are shown as they are, and cannot be changed.
LARGEST_COPY = 256 * 2**20

# No convention keeps a login in any of these.
_SETTINGS = re.compile(
    r"""\.( (mocha|babel|swc|nyc|c8|tap|eslint|prettier|stylelint|postcss|browserslist|coverage
          |pylint)rc
        | (git|eslint|prettier|npm|docker)ignore | gitattributes | gitkeep | editorconfig | rspec
        | flake8 | nvmrc | (node|python|ruby|go)-version | tool-versions )(\.\w+)?""",
    re.VERBOSE,
)


@dataclass
class ProjectCopy:
    binds: list[Bind] = field(default_factory=list)
    # What was kept from it, from the top of the project.
    hidden: list[Path] = field(default_factory=list)


def copy_project(
    project: Path, copy: Path, named: Collection[Path], spared: Path, overlays: bool
) -> ProjectCopy:
    """`named` is shown even if it would be hidden. Without `overlays`, everything is copied."""
    ways: dict[Path, Way] = {}
    for top in sorted({project, *filter(os.path.exists, named)}):
        if ways.get(top, Way.HIDDEN) is Way.HIDDEN and is_open(top, ways):
            ways |= ways_into(top, spared, LARGEST_COPY, shows=_SETTINGS)
    made = ProjectCopy([Bind(copy, project, writable=True)])
    for path, way in ways.items():
        place = copy / path.relative_to(project)
        if way is Way.HIDDEN:
            made.hidden.append(path.relative_to(project))
        elif way is not Way.MOUNT:
            make(place, path, way)
        elif not path.is_dir() and (not overlays or path.stat().st_size <= LARGEST_COPY):
            make(place, path.resolve(), Way.COPY)
        elif overlays:
            make(place, path, way)
            made.binds.append(Bind(path, path, overlay=path.is_dir()))
        else:
            shutil.copytree(path, place, symlinks=True, copy_function=_copy_if_plain)
    return made


def _copy_if_plain(source: str, destination: str) -> None:
    if Path(source).is_file() and os.access(source, os.R_OK):
        shutil.copy2(source, destination)
