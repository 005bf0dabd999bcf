"""The subjects of a task: each agent and gateway that its drill may start, installed or found.

`locate_subjects` alone says what a setup is made of. Installs, reuse and rigs all go by it.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.install.agents import Installed, install_agent, is_cached, pinned
from capdrill.install.dating import dated
from capdrill.install.spec import AS_RELEASED, Install
from capdrill.runner.job import RunOptions
from capdrill.sandbox.cache import NoDates
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.sandbox import CONTAINER_PYTHON
from capdrill.surfaces.kit.config import Config
from capdrill.targets.catalog import find_setup
from capdrill.targets.local import files_named, find_in_image, find_local, reported_version
from capdrill.targets.spec import InstalledTarget, TargetSetup
from capdrill.truth.vocabulary import UNKNOWN_VERSION


@dataclass(frozen=True)
class Subjects:
    main: InstalledTarget
    # The agent of --swap-with, and the version of --upgrade-from.
    other: InstalledTarget
    older: InstalledTarget | None = None
    gateway: InstalledTarget | None = None

    def __iter__(self) -> Iterator[InstalledTarget]:
        return filter(None, (self.main, self.other, self.older, self.gateway))

    @property
    def mounts(self) -> list[Path]:
        return [path for each in self for path in each.installed.mounts]

    def patience(self, options: RunOptions) -> float:
        """A gateway may need longer than the run allows its agents."""
        gateway = self.main.setup.through
        return max(options.patience, gateway.patience if gateway else 0)


def with_exact_version(setup: TargetSetup, as_of: str | None = None) -> TargetSetup:
    """`latest` and the target file's pin become the number that they stand for."""
    if as_of:
        exact = _of_day(setup, as_of)
        named = exact.own_engine if _names_engine(setup) else None
        return replace(setup, version=",".join(p.version for p in (exact.main, named) if p))
    install = setup.install
    if not install or install.archives:
        return setup
    exact, usual = pinned(install), setup.section.install
    moved = exact.own_engine if usual and exact.own_engine != usual.own_engine else None
    return replace(setup, version=",".join(each.version for each in (exact.main, moved) if each))


def _names_engine(setup: TargetSetup) -> bool:
    return "," in (setup.version or "")


def _of_day(setup: TargetSetup, as_of: str) -> Install:
    """The target file's pin of an engine is today's, and says nothing about another day."""
    if not (install := setup.install) or install.archives:
        flag = "--as-released" if as_of == AS_RELEASED else "--as-of"
        what = "comes as an archive" if install else "is not installed from a registry"
        raise NoDates(f"it {what}, so it has no days of release. Drill it without {flag}")
    if not _names_engine(setup):
        install = install.at(f"{install.main.version},latest")
    return dated(install, as_of)


def locate_subjects(
    setup: TargetSetup, options: RunOptions, *, exact: bool = False, with_older: bool = True
) -> Subjects:
    """Installs or finds them all, and starts none. `exact` is as for `locate`."""
    isolation, older = options.isolated(), None
    main = locate(setup, isolation, options.installed, options.as_of, exact=exact)
    other = locate(find_setup(options.swap_with), isolation)
    if with_older and options.upgrade_from:
        older = locate(older_setup(setup, options.upgrade_from), isolation, as_of=options.as_of)
    gateway = locate(setup.through.setup, isolation, exact=exact) if setup.through else None
    return Subjects(main, other, older, gateway)


@cache
def subjects_for(target: str, options: RunOptions, *, with_older: bool) -> Subjects:
    """A worker's subjects are ready to be drilled: each has its version."""
    found = locate_subjects(find_setup(target), options, with_older=with_older)
    agents = replace(found, gateway=None)
    ready = Subjects(*(_with_version(each, options.isolated()) for each in agents))
    return replace(ready, gateway=found.gateway)


@cache
def subject_for(target: str, isolation: Isolation) -> InstalledTarget:
    """One agent, ready to be started outside a run."""
    return _with_version(locate(find_setup(target), isolation), isolation)


def _with_version(subject: InstalledTarget, isolation: Isolation) -> InstalledTarget:
    """An agent whose version neither an install nor a handshake gives is asked for it."""
    setup, found = subject.setup, subject.installed
    if found.version == UNKNOWN_VERSION and not setup.launch.HAS_HANDSHAKE:
        found = replace(found, version=reported_version(setup, found, isolation))
    return InstalledTarget(setup, found)


def needs_install(setup: TargetSetup, options: RunOptions) -> bool:
    """Whether it is missing from the cache. If that is unclear, installing it will say why."""
    if setup.through and needs_install(setup.through.setup, RunOptions()):
        return True
    if options.installed or not setup.install:
        return False
    try:
        return not is_cached(_of_day(setup, options.as_of) if options.as_of else setup.install)
    except (Inconclusive, InputError):
        return False


def locate(
    setup: TargetSetup,
    isolation: Isolation,
    installed: bool = False,
    as_of: str | None = None,
    exact: bool = False,
) -> InstalledTarget:
    """Installs the agent or finds it, and does not start it.

    With `exact`, the registry has already said that it has this version.
    """
    if as_of and installed:
        raise NoDates("the copy on PATH has the dependencies that it has, and not those of a day")
    install = _of_day(setup, as_of) if as_of else None
    if setup.install and not installed:
        install = install or (setup.install if exact else pinned(setup.install))
        found = install_agent(install, isolation)
        named = files_named(setup)
        found = replace(found, mounts=found.mounts + named.mounts, located=named.located)
        return InstalledTarget(setup, found)
    if setup.target.kind != "fake":
        found = find_in_image(setup, isolation) if isolation.image else find_local(setup)
        return InstalledTarget(setup, found)
    if isolation.image:
        python = sys.executable, str(CONTAINER_PYTHON)
        found = Installed("", mounts=setup.mounts, located=(python,))
    else:
        found = find_local(setup)
    return InstalledTarget(
        setup, replace(found, version=setup.config.vars.get("version", UNKNOWN_VERSION))
    )


def older_setup(setup: TargetSetup, version: str) -> TargetSetup:
    if setup.target.kind == "fake":
        config = setup.section.config.overlaid(Config(vars={"version": version}))
        surfaces = {setup.surface: replace(setup.section, config=config)}
        return replace(setup, target=replace(setup.target, surfaces=surfaces))
    if setup.install is None:
        raise InputError(f"--upgrade-from needs a registry, and {setup.target.id} names none")
    return find_setup(replace(setup, version=version).argument)
