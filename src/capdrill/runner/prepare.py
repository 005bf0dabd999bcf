"""Makes a setup ready to be drilled."""

import sys
from dataclasses import replace
from functools import cache

from capdrill.core.errors import InputError
from capdrill.install.agents import Installed, install_agent, pinned
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.sandbox import CONTAINER_PYTHON
from capdrill.surfaces.kit.config import Config
from capdrill.targets.catalog import find_setup
from capdrill.targets.local import files_named, find_in_image, find_local, reported_version
from capdrill.targets.spec import InstalledTarget, Setup
from capdrill.truth.vocabulary import UNKNOWN_VERSION


def with_exact_version(setup: Setup) -> Setup:
    """`latest` and the target file's pin become the number that they stand for today."""
    install = setup.install
    if not install or install.archives:
        return setup
    exact, usual = pinned(install), setup.section.install
    moved = exact.own_engine if usual and exact.own_engine != usual.own_engine else None
    return replace(setup, version=",".join(each.version for each in (exact.main, moved) if each))


@cache
def subject_for(argument: str, isolation: Isolation, installed: bool = False) -> InstalledTarget:
    return prepare(find_setup(argument), isolation, installed)


def prepare(setup: Setup, isolation: Isolation, installed: bool = False) -> InstalledTarget:
    found = locate(setup, isolation, installed).installed
    if found.version == UNKNOWN_VERSION and not setup.launch.HAS_HANDSHAKE:
        found = replace(found, version=reported_version(setup, found, isolation))
    return InstalledTarget(setup, found)


def locate(setup: Setup, isolation: Isolation, installed: bool = False) -> InstalledTarget:
    """Installs the agent or finds it, and does not start it."""
    if setup.install and not installed:
        found, named = install_agent(pinned(setup.install), isolation), files_named(setup)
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
    return InstalledTarget(setup, replace(found, version=setup.config.vars["version"]))


def older_setup(setup: Setup, version: str) -> Setup:
    if setup.target.kind == "fake":
        config = setup.section.config.overlaid(Config(vars={"version": version}))
        surfaces = {setup.surface: replace(setup.section, config=config)}
        return replace(setup, target=replace(setup.target, surfaces=surfaces))
    if setup.install is None:
        raise InputError(f"--upgrade-from needs a registry, and {setup.target.id} names none")
    return find_setup(replace(setup, version=version).argument)
