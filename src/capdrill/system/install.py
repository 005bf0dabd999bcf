"""Puts an agent in the cache, or finds one that is already on this machine."""

import json
import platform
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from capdrill.system import cache, registries, runtimes
from capdrill.system.cache import InstallFailed, Receipt
from capdrill.system.isolation import Isolation
from capdrill.system.journal import Journal
from capdrill.system.mounts import program_mounts
from capdrill.system.process import Command, Process
from capdrill.system.sandbox import Sandbox
from capdrill.targets.spec import Engine, Install

PYTHONS = ("3.12", "3.13", "3.14")


@dataclass(frozen=True)
class Installed:
    """All that a sandbox needs to start an agent."""

    version: str
    engine: str | None = None
    folder: Path | None = None
    path: tuple[Path, ...] = ()
    mounts: tuple[Path, ...] = ()
    # Words of the target file's commands that name a file on this machine, and that file.
    located: tuple[tuple[str, str], ...] = ()


def pinned(install: Install) -> Install:
    """With a version that is known to exist. What is in the cache needs no registry to say so."""
    if install.main.version[0].isdigit() and is_cached(install):
        return install
    return install.at(registries.exact_version(install))


def is_cached(install: Install) -> bool:
    return any(cache.look_up(link) for link in (_entry(install), _entry(install, "portable")))


def install_agent(install: Install, isolation: Isolation) -> Installed:
    portable = isolation.image is not None
    link = _portable_entry(install) if portable else _entry(install)
    title = f"{install.main.name} {install.main.version}"

    def build(folder: Path) -> Receipt:
        print(f"Installing {title} from {install.registry}", file=sys.stderr)
        began = time.monotonic()
        if install.registry == "npm":
            runtime = _npm_install(install, folder, isolation)
        else:
            runtime = _pypi_install(install, folder, portable)
        print(f"Installed {title} in {time.monotonic() - began:.0f} s", file=sys.stderr)
        return {"runtime": str(runtime)}

    try:
        if (found := cache.look_up(link)) and not Path(found[1]["runtime"]).exists():
            link.unlink(missing_ok=True)  # the Node or Python that it was built for has gone
        folder, receipt = cache.provide(link, build)
    except InstallFailed as error:
        raise type(error)(f"{title} could not be installed: {error}") from None
    runtime = Path(receipt["runtime"])
    programs = folder / ("node_modules/.bin" if install.registry == "npm" else "bin")
    return Installed(
        version=install.main.version,
        engine=engine_in(folder, install.engine),
        folder=folder,
        path=(programs, runtime.parent),
        mounts=(folder, *sorted(program_mounts(runtime))),
    )


def engine_in(folder: Path, engine: Engine | None) -> str | None:
    if engine is None:
        return None
    for depth in ("", "*/node_modules/", "@*/*/node_modules/"):
        for manifest in folder.glob(f"node_modules/{depth}{engine.package}/package.json"):
            fields = json.loads(manifest.read_bytes())
            if engine.key in fields:
                return f"{engine.name} {fields[engine.key]}"
            return f"{engine.package} {fields.get('version')}"
    for metadata in folder.glob(f"lib/*/site-packages/{engine.package.replace('-', '_')}-*-info"):
        return f"{engine.name} {metadata.stem.rpartition('-')[2]}"
    return None


def run_isolated(
    sandbox: Sandbox, argv: Sequence[str], path: Sequence[Path], cwd: str, patience: float
) -> tuple[Process, str]:
    """Run a program to its end, and return it with its output."""
    journal, lines = Journal(sandbox.is_busy), list[str]()
    env = sandbox.environment(sandbox.root / "home", path)
    process = Process(sandbox, journal, Command("tool", argv, env, cwd), lines.append)
    process.close_input()
    journal.wait(lambda: process.ended, patience)
    return process, "\n".join(lines)


def _entry(install: Install, *variant: str) -> Path:
    title = f"{install.main.name} {install.main.version}"
    packages = [(package.name, package.version) for package in install.packages]
    return cache.entry("agents", title, install.registry, packages, platform.machine(), *variant)


def _portable_entry(install: Install) -> Path:
    """An install that was built on this machine's own Node or Python cannot leave it."""
    usual = cache.look_up(_entry(install))
    if usual and cache.is_in_cache(Path(usual[1]["runtime"])):
        return _entry(install)
    return _entry(install, "portable")


def _npm_install(install: Install, folder: Path, isolation: Isolation) -> Path:
    node = runtimes.node(portable=isolation.image is not None)
    (folder / "package.json").write_text('{"private": true}')
    packages = [f"{package.name}@{package.version}" for package in install.packages]
    quiet = ("--no-audit", "--no-fund", "--ignore-scripts", "--include=optional")
    registries.npm("install", "--prefix", str(folder), *quiet, *packages, cwd=folder, node=node)
    locked = json.loads((folder / "node_modules/.package-lock.json").read_bytes())["packages"]
    if any(package.get("hasInstallScript") for package in locked.values()):
        # Install scripts often start the agent, so they too run in isolation.
        npm = node.with_name("npm")
        with Sandbox(isolation, program_mounts(node) | program_mounts(npm), [folder]) as sandbox:
            for where, package in locked.items():
                if package.get("hasInstallScript"):
                    _run_scripts(
                        sandbox, npm, folder, where.rpartition("node_modules/")[2], install
                    )
    return node


def _run_scripts(sandbox: Sandbox, npm: Path, folder: Path, name: str, install: Install) -> None:
    argv = [str(npm), "rebuild", "--offline", name]
    process, _ = run_isolated(sandbox, argv, [npm.parent], str(folder), patience=60)
    # A dependency's script may want the network for something optional. The agent's own may not.
    if process.status != 0 and name in (package.name for package in install.packages):
        raise InstallFailed(f"its install script failed offline: {process.last_words()}")


def _pypi_install(install: Install, folder: Path, portable: bool) -> Path:
    packages = [
        package.name + ("" if package.version == "latest" else f"=={package.version}")
        for package in install.packages
    ]
    *earlier, last = dict.fromkeys([install.python or PYTHONS[0], *PYTHONS])
    for version in earlier:
        try:
            return _venv_with(packages, folder, runtimes.python(version, portable))
        except InstallFailed as error:
            if not re.search(r"Python ?[>=<~]|Python version|Python ABI", str(error)):
                raise
    return _venv_with(packages, folder, runtimes.python(last, portable))


def _venv_with(packages: Sequence[str], folder: Path, python: Path) -> Path:
    registries.uv("venv", "--quiet", "--clear", "--python", str(python), str(folder))
    # The install is read-only in a drill, so bytecode that is not made now is never kept.
    into = ("--python", str(folder / "bin/python"), "--compile-bytecode")
    registries.uv("pip", "install", "--quiet", *into, *packages)
    return python
