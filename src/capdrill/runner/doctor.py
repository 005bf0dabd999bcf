"""What this machine offers to a run."""

import os
import shutil
from dataclasses import dataclass

from capdrill.sandbox import container, runtimes
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import UNPROTECTED, namespace_problem
from capdrill.sandbox.sandbox import SYSTEM_PATH


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine() -> list[Check]:
    return [
        _namespaces(),
        _containers(),
        Check("process", True, f"only if you name it: {UNPROTECTED}"),
        _runtime("node", runtimes.own_node(), f"Node {runtimes.OLDEST_NODE} or later"),
        _runtime("python", runtimes.own_python(runtimes.PROVIDED_PYTHON), "Python 3.12"),
        _git(),
        _cache(),
    ]


def _namespaces() -> Check:
    if problem := namespace_problem():
        return Check("namespace", False, problem)
    return Check("namespace", True, f"full isolation, with {runtimes.bubblewrap()}")


def _containers() -> Check:
    if problem := container.engine_problem():
        return Check("container", False, problem)
    return Check("container", True, f"full isolation, with {container.engine().name}")


def _runtime(name: str, own: object, needed: str) -> Check:
    fetched = f"{needed} is not on PATH, so agents that need it get conda-forge's"
    return Check(name, True, str(own or fetched))


def _git() -> Check:
    found = shutil.which("git", path=":".join(SYSTEM_PATH))
    missing = f"every drill needs it, in one of {', '.join(SYSTEM_PATH)}"
    return Check("git", bool(found), found or missing)


def _cache() -> Check:
    folder = cache_dir()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Check("cache", False, f"cannot write {folder}. Set CAPDRILL_CACHE to another folder")
    installs = sum(path.is_symlink() for path in folder.glob("agents/*"))
    free = shutil.disk_usage(nearest).free / 2**30
    return Check("cache", True, f"{folder}, agents installed: {installs}, free: {free:.1f} GiB")
