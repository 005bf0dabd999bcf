"""Node, Python and bubblewrap: the machine's own where it fits, otherwise conda-forge's."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from capdrill.core.untrusted import one_line
from capdrill.sandbox import cache as user_cache
from capdrill.sandbox.cache import InstallFailed, Receipt

OLDEST_NODE = 22
PROVIDED_NODE = "nodejs 24.*"
PROVIDED_PYTHON = "3.12"


@cache
def node(portable: bool = False) -> Path:
    """A portable one needs nothing of this machine, so it also runs in a container."""
    return (None if portable else own_node()) or from_conda(PROVIDED_NODE) / "bin/node"


@cache
def python(version: str = PROVIDED_PYTHON, portable: bool = False) -> Path:
    own = None if portable else own_python(version)
    return own or from_conda(f"python {version}.*") / f"bin/python{version}"


@cache
def bubblewrap() -> Path:
    found = shutil.which("bwrap")
    return Path(found) if found else from_conda("bubblewrap") / "bin/bwrap"


@cache
def bubblewrap_with_overlays() -> Path:
    """They came with version 0.11."""
    if "--tmp-overlay" in _ask(str(bubblewrap()), "--help"):
        return bubblewrap()
    return from_conda("bubblewrap") / "bin/bwrap"


def own_node() -> Path | None:
    version, _, path = _ask("node", "-p", "process.versions.node+' '+process.execPath").partition(
        " "
    )
    fits = path and int(version.partition(".")[0]) >= OLDEST_NODE
    return Path(path) if fits and Path(path).with_name("npm").exists() else None


def own_python(version: str) -> Path | None:
    if version == "{}.{}".format(*sys.version_info):
        return Path(sys.executable).resolve()
    # Asking also gets past a version manager's shim, which may have nothing behind it.
    path = _ask(f"python{version}", "-I", "-c", "import sys; print(sys.executable)")
    return Path(path).resolve() if path else None


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.strip()


def from_conda(spec: str) -> Path:
    def build(folder: Path) -> Receipt:
        import asyncio

        print(f"Fetching {spec} from conda-forge", file=sys.stderr)
        try:
            asyncio.run(_conda_install(spec, folder))
        except Exception as error:  # rattler's errors share no base class
            raise InstallFailed(f"could not fetch {spec}: {one_line(str(error))}") from None
        # Unpacking outdates Python's bytecode, and a sandbox could never renew it.
        for library in folder.glob("lib/python3.??"):
            _ask(str(folder / "bin" / library.name), "-m", "compileall", "-q", str(library))
        return {"spec": spec}

    return user_cache.provide(user_cache.entry("runtimes", spec), build)[0]


async def _conda_install(spec: str, folder: Path) -> None:
    import rattler  # slow to import, and needed once

    downloads = user_cache.cache_dir() / "downloads/conda"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)
