"""Puts an agent in the cache, or finds one that is already on this machine."""

import contextlib
import json
import platform
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.core.versions import pin_admits
from capdrill.install import archive, registries
from capdrill.install.cutoff import is_open, naming_cutoff, settings_of
from capdrill.install.spec import Engine, Install, Package
from capdrill.sandbox import cache
from capdrill.sandbox.cache import InstallFailed, Receipt
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.mounts import interpreter_of, is_system, program_mounts
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox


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
    # The day whose dependencies it has, if one was asked for.
    as_of: str = ""

    @property
    def from_registry(self) -> bool:
        return bool(self.folder and cache.is_in_cache(self.folder))

    def package_of(self, module: str) -> str:
        """The name and version of the installed package that an import would come from."""
        if not (self.folder and self.from_registry) or module.startswith((".", "/")):
            return ""
        name = "/".join(module.split("/")[: 1 + module.startswith("@")])
        with contextlib.suppress(OSError, ValueError, LookupError):
            manifest = json.loads(
                (self.folder / "node_modules" / name / "package.json").read_bytes()
            )
            return f"{name} {manifest['version']}"
        top = re.compile(rf"^{re.escape(module.partition('.')[0])}(/|\.py,)", re.MULTILINE)
        for record in sorted(self.folder.glob("lib/*/site-packages/*.dist-info/RECORD")):
            if top.search(record.read_text("utf-8", errors="replace")):
                return record.parent.stem.replace("-", " ").replace("_", "-")
        return ""


def pinned(install: Install) -> Install:
    """With a version that is known to exist. What is in the cache needs no registry to say so."""
    if install.archives or (install.main.version[0].isdigit() and is_cached(install)):
        return install
    with naming_cutoff(install):
        exact = [
            Package(p.name, registries.exact_version(install.only(p))) for p in install.packages
        ]
    return replace(install, packages=tuple(exact))


def is_cached(install: Install) -> bool:
    """Whether it is known to be there, without asking a server."""
    with contextlib.suppress(InstallFailed):  # settings or an archive that cannot be read
        if install.archives:
            return _has_archive(install, archive.local_sha256(archive.for_this_machine(install)))
        # Reading the settings takes a moment, and may need a Node that is not here yet.
        namesake = cache.entry("agents", _title(install))
        if any(namesake.parent.glob(f"{namesake.name.rpartition('-')[0]}-*")):
            links = _entry(install), _entry(install, "portable")
            return any(cache.look_up(link, _is_sound) for link in links)
    return False


def install_agent(install: Install, isolation: Isolation) -> Installed:
    """The cache keeps it for as long as this process lives, or until `pruning.release`."""
    if install.archives:
        return install_archive(install)
    if not all(package.version[0].isdigit() for package in install.packages):  # a tag moves
        install = pinned(install)
    portable = isolation.image is not None
    link = _portable_entry(install) if portable else _entry(install)
    title = _title(install)
    programs = "node_modules/.bin" if install.registry == "npm" else "bin"

    def build(folder: Path) -> Receipt:
        print(f"Installing {title} from {install.registry}", file=sys.stderr)
        began = time.monotonic()
        if install.registry == "npm":
            runtime, day = _from_npm(folder, install, isolation)
        else:
            from capdrill.install.pypi import install_into

            runtime, day = install_into(folder, install, isolation), install.as_of
        print(f"Installed {title} in {time.monotonic() - began:.0f} s", file=sys.stderr)
        found = (path for path in folder.glob(f"{programs}/*") if path.exists())
        names = sorted(str(path.relative_to(folder)) for path in found)
        return {"runtime": str(runtime), "programs": names, "as_of": day}

    try:
        with naming_cutoff(install):
            folder, receipt = cache.provide(link, build, _is_sound)
    except InstallFailed as error:
        raise type(error)(f"{title} could not be installed: {error}") from None
    runtime = Path(receipt["runtime"])
    return Installed(
        version=install.main.version,
        engine=engine_in(folder, install.engine),
        folder=folder,
        path=(folder / programs, runtime.parent),
        mounts=(folder, *sorted(program_mounts(runtime))),
        as_of=receipt.get("as_of") or install.as_of or "",
    )


def _from_npm(folder: Path, install: Install, isolation: Isolation) -> tuple[Path, str | None]:
    """Its Node and its day, which is later if the registry lacks a dependency of its own day.

    Mirrors have gaps, and packages are withdrawn.
    """
    from capdrill.install import npm

    try:
        runtime = npm.install_into(folder, install, isolation)
    except npm.TooLate as error:
        found = registries.published(install.only(Package(error.package)))
        days = (day for version, day in found.days.items() if pin_admits(error.wanted, version))
        if (day := min(days, default="")) <= (install.as_of or ""):
            raise
        said = f"The registry has {error.package} {error.wanted} only from {day}"
        print(printable(f"{said}, so the install is as of that day"), file=sys.stderr)
        return _from_npm(folder, replace(install, as_of=day), isolation)
    if install.as_of:
        _require_dated_engine(folder, install)
    return runtime, install.as_of


def _require_dated_engine(folder: Path, install: Install) -> None:
    """npm takes a version without a date to be old enough."""
    engine = install.engine and install.engine.package
    if engine and all(engine != package.name for package in install.packages):
        for manifest in _manifests(folder, engine):
            found = registries.published(install.only(Package(engine)))
            found.day_of(json.loads(manifest.read_bytes())["version"])


def install_archive(install: Install) -> Installed:
    def build(folder: Path) -> Receipt:
        print(f"Installing {install.main.name} from an archive", file=sys.stderr)
        archive.provide(chosen, folder)
        return {"runtime": chosen.program}

    try:
        named = archive.for_this_machine(install)
        with archive.as_it_is_now(named, partial(_has_archive, install)) as chosen:
            folder, _ = cache.provide(_archive_entry(install, chosen.sha256), build, _is_sound)
    except (InstallFailed, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InstallFailed(f"{install.main.name} could not be installed: {cause}") from None
    except InputError as error:
        raise InputError(f"{install.main.name} could not be installed: {error}") from None
    program = folder / chosen.program
    # An archive must not get another folder of the user's shown to it by naming a file there.
    runtimes = [found] if (found := interpreter_of(program)) and _is_on_path(found) else []
    path = tuple(each.parent for each in (program, *runtimes))
    mounts = folder, *sorted(mount for each in runtimes for mount in program_mounts(each))
    return Installed(install.main.version, None, folder, path, mounts)


def _is_on_path(program: Path) -> bool:
    return is_system(program.resolve()) or str(program) in (
        shutil.which(program.name),
        sys.executable,
    )


def _is_sound(folder: Path, receipt: Receipt) -> bool:
    """False if a program, or the Node or Python for it, has gone."""
    needed = receipt["runtime"], *receipt.get("programs", ())
    return all((folder / name).exists() for name in needed)


def engine_in(folder: Path, engine: Engine | None) -> str | None:
    if engine is None:
        return None
    for manifest in _manifests(folder, engine.package):
        fields = json.loads(manifest.read_bytes())
        if engine.key in fields:
            return f"{engine.name} {fields[engine.key]}"
        return f"{engine.package} {fields.get('version')}"
    for metadata in folder.glob(f"lib/*/site-packages/{engine.package.replace('-', '_')}-*-info"):
        return f"{engine.name} {metadata.stem.rpartition('-')[2]}"
    return None


def _manifests(folder: Path, package: str) -> Iterator[Path]:
    for depth in ("", "*/node_modules/", "@*/*/node_modules/"):
        yield from folder.glob(f"node_modules/{depth}{package}/package.json")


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


def _title(install: Install) -> str:
    day = f" as of {install.as_of}" if install.as_of else ""
    return f"{install.main.name} {install.main.version}{day}"


def _entry(install: Install, *variant: str) -> Path:
    """Another registry may hold another package of the same name and version."""
    packages = [(package.name, package.version) for package in install.packages]
    origin = install.registry, settings_of(install).identity, is_open(install)
    machine = platform.machine(), install.python
    return cache.entry("agents", _title(install), packages, origin, machine, *variant)


def _archive_entry(install: Install, sha256: str) -> Path:
    return cache.entry("agents", _title(install), sha256, archive.for_this_machine(install).program)


def _has_archive(install: Install, sha256: str) -> bool:
    return cache.look_up(_archive_entry(install, sha256), _is_sound) is not None


def _portable_entry(install: Install) -> Path:
    """An install that was built on this machine's own Node or Python cannot leave it."""
    usual = cache.look_up(_entry(install))
    if usual and cache.is_in_cache(Path(usual[1]["runtime"])):
        return _entry(install)
    return _entry(install, "portable")
