"""What a sandbox is shown of the user's folders: a copy, without secrets and without sockets.

A folder that is mounted as it is also shows whatever appears in it later, and a read-only mount
leaves a socket open. So only installed packages, large files and files that were named are mounted.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from enum import Enum, auto
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.places import FAKES, PACKAGE, user_home
from capdrill.sandbox.cache import is_in_cache
from capdrill.sandbox.container import Bind
from capdrill.sandbox.mounts import (
    is_private,
    is_shared_prefix,
    is_system_software,
    outermost,
    straightened,
)
from capdrill.sandbox.secret_files import holds_secret, is_dotted, is_for_keys

LARGEST_COPY = 4 * 2**20
MOST_FILES = 100_000
MOST_GIB = 2

_LIBRARY = re.compile(r"/(node_modules|\.yarn|lib(64)?/python3\.\d+)(/|$)")
# Where toolchains keep their releases and their downloaded packages, in the user's home.
STORES = (
    *(".rustup", ".cargo/registry", "go/pkg/mod", ".m2/repository", ".cache/node/corepack"),
    *(".volta/tools", ".asdf/installs", ".local/share/mise/installs"),
)


class Way(Enum):
    """How a path comes to be in the sandbox."""

    FOLDER = auto()
    COPY = auto()
    LINK = auto()
    MOUNT = auto()
    HIDDEN = auto()


def show(paths: Collection[Path], copies: Path, mount_points: Iterable[Path] = ()) -> list[Bind]:
    """Fills the empty folder `copies`, and returns the binds that show the paths, outermost first.

    A path is shown even if the folder around it would hide it. Each of `mount_points` gets an empty
    place, for the caller to mount something on.
    """
    ways: dict[Path, Way] = {}
    for path in sorted(map(straightened, filter(os.path.exists, paths))):
        if ways.get(path) in (None, Way.FOLDER) and is_open(path, ways):
            found = ways_into(path, spared=copies.parent)
            ways |= {each: way for each, way in found.items() if way is not Way.HIDDEN}
    for folder in _passed_through(paths):
        if is_open(folder, ways):
            ways.setdefault(folder, Way.FOLDER)
    folders = outermost(path for path, way in ways.items() if way is Way.FOLDER)
    places = {path: Way.MOUNT for path in mount_points if is_open(path, ways)}

    def copy_of(path: Path) -> Path:
        return copies / path.relative_to(path.anchor)

    for path, way in (places | ways).items():
        if any(map(path.is_relative_to, folders)):
            make(copy_of(path), path, way)
    mounted = sorted(path for path, way in ways.items() if way is Way.MOUNT)
    return [*(Bind(copy_of(path), path) for path in folders), *(Bind(p, p) for p in mounted)]


def _passed_through(paths: Iterable[Path]) -> list[Path]:
    """The folders that must be there, if only empty, for a path with `..` to lead anywhere."""
    steps = (step for path in paths for step in (path, *path.parents) if step.name == os.pardir)
    return sorted(straightened(step.parent) for step in steps if not is_private(step.parent))


def is_open(path: Path, ways: dict[Path, Way]) -> bool:
    """Below a mount a path is shown already, and below a link it would be made outside the copy."""
    return all(ways.get(parent) in (None, Way.FOLDER, Way.HIDDEN) for parent in path.parents)


def ways_into(
    top: Path, spared: Path, largest: int = LARGEST_COPY, shows: re.Pattern[str] | None = None
) -> dict[Path, Way]:
    """`shows` matches the names of dot files that are not hidden for their dot."""
    if not top.is_dir() or _is_installed(top):
        return {top: Way.MOUNT}
    ways, folders, copied = {top: Way.FOLDER}, [top], 0
    for folder in folders:
        for path, way, size in _entries(folder, top, spared, shows):
            ways[path] = way if size <= largest else Way.MOUNT
            copied += size if size <= largest else 0
            if way is Way.FOLDER:
                folders.append(path)
        if len(ways) > MOST_FILES or copied > MOST_GIB * 2**30:
            raise InputError(
                f"{top} is too large to show an agent: over {MOST_FILES:,} files or "
                f"{MOST_GIB} GiB. Start from a smaller folder, and mount what else is needed"
            )
    return ways


def _entries(
    folder: Path, top: Path, spared: Path, shows: re.Pattern[str] | None
) -> Iterator[tuple[Path, Way, int]]:
    """Each entry, with its bytes to copy. Sockets, FIFOs and devices are not among them."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            with contextlib.suppress(OSError):  # it cannot be read, or has just gone
                if path == spared:
                    continue
                if is_dotted(path) and not (shows and shows.fullmatch(path.name)):
                    yield path, Way.HIDDEN, 0
                elif path.is_symlink():
                    yield path, Way.LINK, 0
                elif path.is_dir():
                    yield path, Way.MOUNT if _is_installed(path) else Way.FOLDER, 0
                elif path.is_file() and not is_for_keys(top) and holds_secret(path, top):
                    yield path, Way.HIDDEN, 0
                elif path.is_file():
                    yield path, Way.COPY, path.stat().st_size


def _is_installed(folder: Path) -> bool:
    """Whether a tool has filled the folder, and not the user."""
    return (
        is_in_cache(folder)
        or folder.is_relative_to(PACKAGE)
        or folder.is_relative_to(FAKES)
        or bool(_LIBRARY.search(str(folder)))
        or any(folder.is_relative_to(user_home() / store) for store in STORES)
        or is_shared_prefix(folder)
        or is_system_software(folder)
        or _is_built(folder)
    )


def _is_built(folder: Path) -> bool:
    """Whether it is part of a virtual environment, or of a build tree such as Cargo's."""
    if (folder.parent / "pyvenv.cfg").is_file():  # a project may be its own environment
        return folder.name in ("bin", "include", "lib", "lib64", "share")
    return (folder.parent / "CACHEDIR.TAG").is_file()


def make(copy: Path, original: Path, way: Way) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if way in (Way.COPY, Way.LINK):
        with contextlib.suppress(FileNotFoundError, PermissionError):
            shutil.copy2(original, copy, follow_symlinks=False)
    elif way is Way.FOLDER or original.is_dir():
        copy.mkdir(exist_ok=True)
    else:
        copy.touch()
