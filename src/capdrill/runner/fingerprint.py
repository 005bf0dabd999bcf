"""Digests of bytes, for --reuse. They never reach a matrix."""

import contextlib
import functools
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from capdrill.core.places import FAKES, PACKAGE
from capdrill.sandbox import cache
from capdrill.sandbox.mounts import is_shared_prefix, outermost

MOST_FILES = 200_000

_NOT_CODE = ("__pycache__", ".git", ".pytest_cache", cache.RECEIPT)
_PACKAGES = ("python3*/*-packages", "*/lib/python3*/*-packages")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogatepass")).hexdigest()[:16]


@functools.cache
def of_capdrill() -> str:
    """All of the package and of the fakes, which is the same in a checkout and in a wheel."""
    files = {top: _files(top, [str(PACKAGE.resolve() / "_data")]) for top in (PACKAGE, FAKES)}
    return digest([of_contents(top, found) for top, found in files.items()])


@functools.cache
def of_tools() -> str:
    """What capdrill runs on: Python, its packages, and the programs that drills call."""
    packages = sorted(found.name for path in sys.path for found in Path(path).glob("*.dist-info"))
    programs = filter(None, map(shutil.which, ("sh", "bash", "git", "bwrap")))
    return digest(sys.version, packages, [_content(os.path.realpath(each)) for each in programs])


def of_contents(top: Path, files: Iterable[str | Path]) -> str:
    return digest([(os.path.relpath(file, top.resolve()), _content(str(file))) for file in files])


def of_install(folder: Path) -> str:
    """By content, so a second install of the same files agrees. It is read once, and noted."""
    files = list(_files(folder, ()))
    note = cache.cache_dir() / "digests" / digest([_stamp(file) for file in files])
    with contextlib.suppress(OSError):
        if known := note.read_text():
            return known
    found = of_contents(folder, files)
    with contextlib.suppress(OSError):
        note.parent.mkdir(exist_ok=True)
        note.write_text(found)
    return found


def of_mounts(
    mounts: Iterable[Path], skip: Iterable[Path] = (), self_contained: bool = False
) -> str | None:
    """By size and time of change. None if there are too many files to look at on every run.

    An agent that is `self_contained`, or in a virtual environment, uses no shared Python package.
    """
    mounts, skipped = set(mounts), {str(path.resolve()) for path in skip}
    shared = sorted(filter(is_shared_prefix, mounts))
    apart = self_contained or any(mount.name == "pyvenv.cfg" for mount in mounts)
    patterns = () if apart else _PACKAGES
    packages = {path for top in shared for pattern in patterns for path in top.glob(pattern)}
    tops = outermost(mounts - {*shared} | packages)
    files = list(islice((file for top in tops for file in _files(top, skipped)), MOST_FILES))
    if len(files) == MOST_FILES:
        return None
    files += sorted(str(path) for top in shared if top.name == "bin" for path in top.glob("*"))
    return digest([_stamp(file) for file in files])


def _files(top: Path, skipped: Iterable[str]) -> Iterator[str]:
    if not top.is_dir():
        yield str(top)
    real = str(top.resolve())
    for folder, folders, names in os.walk(real):
        if folder != real and (folder in skipped or _holds_results(names)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in _NOT_CODE)
        names += [name for name in folders if Path(folder, name).is_symlink()]
        yield from (f"{folder}/{name}" for name in sorted(names) if name not in _NOT_CODE)


def _holds_results(names: list[str]) -> bool:
    return "matrix.json" in names and "run.json" in names


def _stamp(file: str) -> tuple[object, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116 - pathlib would take most of the time
    except OSError:
        return (file,)
    return file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _content(file: str) -> str:
    path = Path(file)
    if path.is_symlink():
        return str(path.readlink())
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""
