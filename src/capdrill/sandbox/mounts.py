"""What a program on this machine needs to see in order to run, without the rest of the home."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from capdrill.core.places import user_home

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")

# The parts of a prefix that hold code. Its other parts may hold a login.
_CODE = (
    *("bin", "lib", "lib64", "libexec", "ssl", "pyvenv.cfg"),
    *("shims", "versions", "version", "plugins", "pyenv.d"),
)
_BESIDE_A_SCRIPT = ("node_modules", "package.json")


def interpreter_of(program: Path) -> Path | None:
    try:
        with program.open("rb") as file:
            line = file.readline(512)
    except OSError:
        return None
    words = line[2:].decode(errors="replace").split() if line.startswith(b"#!") else []
    if words and Path(words[0]).name == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    found = shutil.which(words[0]) if words else None
    return Path(found) if found else None


@cache
def program_mounts(program: Path) -> frozenset[Path]:
    """For an executable or a script: its install, each link on the way, and its interpreter."""
    mounts = {mount for path in set(_links(program.absolute())) for mount in _install_of(path)}
    interpreter = interpreter_of(program)
    if interpreter and interpreter != program:
        mounts |= program_mounts(interpreter)
    return frozenset(mounts)


def is_system(path: Path) -> bool:
    return any(path.is_relative_to(system) for system in SYSTEM)


def is_shared_system(path: Path) -> bool:
    """A folder such as /usr/lib, which belongs to no one program."""
    return path.name in _CODE and str(path.parent) in ("/", "/usr", "/usr/local")


def is_system_software(path: Path) -> bool:
    """Whether it is the system's own, unlike a project in /usr/src."""
    shelves = ("/usr/share", "/usr/sbin", "/sbin", "/nix/store")
    return any(is_shared_system(each) or str(each) in shelves for each in (path, *path.parents))


def is_shared_prefix(path: Path) -> bool:
    """Part of the system, of a whole Python, or of a manager of versions."""
    prefix = path.parent
    holds_many = (prefix / "versions").is_dir() or any(prefix.glob("lib/python3*/os.py"))
    return is_shared_system(path) or (path.name in _CODE and holds_many)


def outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def straightened(path: Path) -> Path:
    """The same path without `..`, which may lead through a folder that a sandbox lacks."""
    if os.pardir not in path.parts:
        return path
    return path.resolve() if path.name == os.pardir else path.parent.resolve() / path.name


def _links(path: Path) -> Iterator[Path]:
    for _ in range(40):
        yield path
        if not path.is_symlink():
            break
        path = straightened(path.parent.resolve() / path.readlink())
    yield path.resolve()


def _install_of(path: Path) -> Iterator[Path]:
    folder = path.parent
    if "node_modules" in path.parts:
        yield Path(*path.parts[: path.parts.index("node_modules") + 1])
    elif folder.name in ("bin", "shims"):
        yield from _existing(folder.parent, _CODE)
    else:
        # The file is named too, since its folder is shown without dot files and keys.
        yield from [path] if is_private(folder) else [path, folder]
    for parent in path.parents:
        if not is_private(parent):
            yield from _existing(parent, _BESIDE_A_SCRIPT)


def _existing(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    return (folder / name for name in names if (folder / name).exists())


def is_private(folder: Path) -> bool:
    """The home, a folder above it, a vendor's dot folder in it, or where other runs keep theirs."""
    home, folder = user_home().resolve(), folder.resolve()
    vendors = folder.parent == home and folder.name.startswith(".")
    return vendors or home.is_relative_to(folder) or folder == Path(tempfile.gettempdir()).resolve()


def sockets_in(folders: Iterable[Path]) -> set[Path]:
    """The sockets that listen there, by their names inside. A read-only mount leaves them open."""
    listening = _bound_sockets()
    real = {folder: folder.resolve() for folder in folders} if listening else {}
    return {
        folder / path.relative_to(source)
        for folder, source in real.items()
        for path in listening
        if source in path.parents
    }


def _bound_sockets() -> set[Path]:
    with contextlib.suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        paths = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
        return {Path(os.path.realpath(path)) for path in filter(os.path.exists, paths)}
    return set()
