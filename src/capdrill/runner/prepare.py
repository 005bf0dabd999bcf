"""Makes a setup ready to be drilled."""

import sys
from dataclasses import replace
from functools import cache

from capdrill.core.errors import InputError
from capdrill.core.names import UNKNOWN_VERSION
from capdrill.rig.subject import Subject
from capdrill.system.install import Installed, install_agent, pinned
from capdrill.system.isolation import Isolation
from capdrill.system.local import files_named, find_in_image, find_local, reported_version
from capdrill.system.sandbox import CONTAINER_PYTHON
from capdrill.targets.catalog import find_setup
from capdrill.targets.spec import Acp, Config, Setup


def with_exact_version(setup: Setup) -> Setup:
    """`latest` and the target file's pin become the number that they stand for today."""
    install = setup.install
    return replace(setup, version=pinned(install).main.version) if install else setup


@cache
def subject_for(argument: str, isolation: Isolation, installed: bool = False) -> Subject:
    return prepare(find_setup(argument), isolation, installed)


def prepare(setup: Setup, isolation: Isolation, installed: bool = False) -> Subject:
    found = locate(setup, isolation, installed).installed
    # An ACP agent says its version in the handshake instead.
    if found.version == UNKNOWN_VERSION and not isinstance(setup.launch, Acp):
        found = replace(found, version=reported_version(setup, found, isolation))
    return Subject(setup, found)


def locate(setup: Setup, isolation: Isolation, installed: bool = False) -> Subject:
    """Installs the agent or finds it, and does not start it."""
    if setup.install and not installed:
        found, named = install_agent(pinned(setup.install), isolation), files_named(setup)
        found = replace(found, mounts=found.mounts + named.mounts, located=named.located)
        return Subject(setup, found)
    if setup.target.kind != "fake":
        found = find_in_image(setup, isolation) if isolation.image else find_local(setup)
        return Subject(setup, found)
    if isolation.image:
        python = sys.executable, str(CONTAINER_PYTHON)
        found = Installed("", mounts=setup.target.mounts, located=(python,))
    else:
        found = find_local(setup)
    return Subject(setup, replace(found, version=setup.config.vars["version"]))


def older_setup(setup: Setup, version: str) -> Setup:
    if setup.target.kind == "fake":
        config = setup.target.config.overlaid(Config(vars={"version": version}))
        return replace(setup, target=replace(setup.target, config=config))
    if setup.install is None:
        raise InputError(f"--upgrade-from needs a registry, and {setup.target.id} names none")
    return find_setup(replace(setup, version=version).argument)
