"""The fingerprint of a task: a digest of all that its outcome depends on, for --reuse.

Where that cannot be vouched for, the task has none, and runs again. None ever reaches a matrix.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import platform
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from capdrill.core.places import FAKES, PACKAGE
from capdrill.drill.suite import files_under
from capdrill.runner.job import RunOptions, Task
from capdrill.runner.outcome import this_machine
from capdrill.runner.subjects import Subjects
from capdrill.sandbox import cache
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.mounts import is_shared_prefix, outermost
from capdrill.targets.spec import InstalledTarget, TargetSetup

MOST_FILES = 200_000
# Beyond this many files, a folder of drills is not read, and its drills are run again.
MOST_DRILL_FILES = 2000

_NOT_CODE = ("__pycache__", ".git", ".pytest_cache", cache.RECEIPT)
_PACKAGES = ("python3*/*-packages", "*/lib/python3*/*-packages")


class Fingerprints:
    """`out` is the run's own folder, which is no part of an agent or of a drill."""

    def __init__(self, options: RunOptions, out: Path) -> None:
        self._options, self._out = options, out
        self._drills = drill_digests(options, out)
        self._setups: dict[str, tuple[Subjects, str]] = {}
        self._installs: dict[str, str] = {}

    def add(self, target: str, subjects: Subjects) -> None:
        """A target is added before it is drilled, since its files could change meanwhile."""
        if setup := _setup_digest(subjects, self._options, self._out):
            self._setups[target] = subjects, setup

    def of(self, task: Task) -> str | None:
        if task.target not in self._setups or not (drill := self._drills[task.drill]):
            return None
        subjects, setup = self._setups[task.target]
        if task.target not in self._installs:  # only now, since a new one takes seconds to read
            found = (each.installed for each in subjects)
            folders = (each.folder for each in found if each.folder and each.from_registry)
            self._installs[task.target] = digest([of_install(folder) for folder in folders])
        install = self._installs[task.target]
        return digest(setup, install, task.drill, drill, task.repeat, task.commands)


def _setup_digest(subjects: Subjects, options: RunOptions, out: Path) -> str | None:
    """All that a target's drills depend on, but for the content of its installs.

    It is None if its files cannot be vouched for.
    """
    files = [_files_digest(subject, out) for subject in subjects]
    if None in files:
        return None
    setups = [
        (each.setup.label, each.setup.full_recipe, each.installed.version) for each in subjects
    ]
    isolation = options.isolated()
    machine = this_machine(isolation), platform.release(), isolation.image and isolation.image.id
    return digest(files, setups, replace(options, drills=()), machine, of_capdrill(), of_tools())


def drill_digests(options: RunOptions, out: Path) -> dict[str, str | None]:
    """A built-in drill is its file. The user's may read all in their folders and imports."""
    suite, results = options.suite, out.resolve()
    found = (
        file.resolve()
        for folder in (Path(each).resolve() for each in options.drills)
        for file in files_under(folder)
        if folder.is_relative_to(results) or not file.is_relative_to(results)
    )
    files = list(islice(found, MOST_DRILL_FILES))
    own = of_contents(Path(), [*files, *suite.imported]) if len(files) < MOST_DRILL_FILES else None
    return {
        drill.name: digest(drill.file.read_bytes()) if drill.built_in else own
        for drill in suite.drills
    }


def _files_digest(subject: InstalledTarget, out: Path) -> str | None:
    setup, installed = subject.setup, subject.installed
    # A runtime in the cache never changes.
    mounts = setup.mounts if setup.target.kind == "fake" else installed.mounts
    ours = (cache_dir(), PACKAGE, FAKES)
    theirs = (m for m in mounts if not any(map(m.is_relative_to, ours)))
    local = of_mounts(theirs, [out], self_contained=installed.from_registry)
    sources = [source.read_bytes() for source in setup.target.sources]
    return local and digest(local, sources, _surface(setup))


def _surface(setup: TargetSetup) -> str:
    """The files of a surface that another package adds."""
    package = type(setup.launch).__module__.partition(".")[0]
    module = sys.modules[package]
    places = getattr(module, "__path__", None) or [inspect.getfile(module)]
    tops = [] if package == "capdrill" else map(Path, places)
    return digest([of_contents(top, files_under(top)) for top in tops])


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
    inside = f"{top.resolve()}/"
    return digest([(file.removeprefix(inside), _content(file)) for file in map(str, files)])


def of_install(folder: Path) -> str:
    """An install counts by content, so a second of the same files agrees. It is read only once."""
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
    """Mounts count by size and time of change. None if there are too many files to look at.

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
