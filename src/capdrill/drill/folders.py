"""Takes an agent's state away, or copies it, between two of its processes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capdrill.sandbox.scratch import remove_tree


def copy_of(folder: Path, name: str) -> Path:
    def copy_file(source: str, destination: str) -> None:
        if Path(source).is_file():  # not a socket that the agent left
            shutil.copy2(source, destination)

    copy = folder.with_name(name)
    shutil.copytree(folder, copy, symlinks=True, copy_function=copy_file)
    return copy


@contextmanager
def set_aside(folder: Path) -> Iterator[Path]:
    original = folder.rename(folder.with_name(f".{folder.name}-aside"))
    try:
        yield original
    finally:
        remove_tree(folder)
        original.rename(folder)
