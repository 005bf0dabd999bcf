"""Takes an agent's state away, or copies it, between two of its processes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capdrill.rig.rig import Rig
from capdrill.system.scratch import remove_tree


def copy_of(folder: Path, name: str) -> Path:
    def copy_file(source: str, destination: str) -> None:
        if Path(source).is_file():  # not a socket that the agent left
            shutil.copy2(source, destination)

    copy = folder.with_name(name)
    shutil.copytree(folder, copy, symlinks=True, copy_function=copy_file)
    return copy


@contextmanager
def _set_aside(folder: Path) -> Iterator[Path]:
    original = folder.rename(folder.with_name(f".{folder.name}-aside"))
    try:
        yield original
    finally:
        remove_tree(folder)
        original.rename(folder)


@contextmanager
def fresh_home(rig: Rig) -> Iterator[None]:
    """The home as it was before the agent first ran, at the same path."""
    with _set_aside(rig.home):
        rig.unconfigure(rig.home)
        yield


@contextmanager
def fresh_workspace(rig: Rig) -> Iterator[None]:
    """A clean checkout at the same path."""
    with _set_aside(rig.workspace):
        rig.world.repository(rig.workspace.name)
        yield


@contextmanager
def copied_workspace(rig: Rig) -> Iterator[None]:
    """A copy at the same path. What is done to it is lost afterwards."""
    with _set_aside(rig.workspace) as original:
        copy_of(original, rig.workspace.name)
        yield
