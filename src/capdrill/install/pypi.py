"""uv installs inside the sandbox, since building a package or compiling one runs its code."""

import re
from pathlib import Path

from uv import find_uv_bin

from capdrill.core.untrusted import one_line
from capdrill.install.days import end_of
from capdrill.install.pypi_index import CONNECTIONS, Index
from capdrill.install.pypi_relay import IndexRelay
from capdrill.install.pypi_settings import configured_sources
from capdrill.install.spec import Install
from capdrill.install.step import IDLE_SECONDS, run_inside
from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import InstallFailed, downloads_dir, without_addresses
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.mounts import program_mounts
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox
from capdrill.sandbox.scratch import remove_tree, scratch_folder

PYTHONS = ("3.12", "3.13", "3.14")


class _OtherPython(InstallFailed):
    """It may install for another version of Python."""


def install_into(folder: Path, install: Install, isolation: Isolation) -> Path:
    """Returns the Python that it is for."""
    packages = [
        package.name + ("" if package.version == "latest" else f"=={package.version}")
        for package in install.packages
    ]
    failures = []
    for version in dict.fromkeys([install.python or PYTHONS[0], *PYTHONS]):
        python = runtimes.python(version, portable=isolation.image is not None)
        try:
            _install(packages, folder, python, isolation, install.as_of)
            return python
        except _OtherPython as failure:
            failures.append(failure)
            remove_tree(folder)
            folder.mkdir(0o755)
    raise InstallFailed(str(failures[0]))


def _install(
    packages: list[str], folder: Path, python: Path, isolation: Isolation, as_of: str | None
) -> None:
    uv, sources, downloads = find_uv_bin(), configured_sources(), downloads_dir()
    downloads.mkdir(exist_ok=True)
    # The install is read-only in a drill, so bytecode that is not made now is never kept.
    into = ("--python", str(folder / "bin/python"), "--compile-bytecode")
    steps = (
        [uv, "venv", "--quiet", "--allow-existing", "--python", str(python), str(folder)],
        [uv, "pip", "install", "--quiet", *into, *packages],
    )
    with (
        scratch_folder(downloads, "relay-") as scratch,
        Sandbox(isolation, {Path(uv), *program_mounts(python)}, [folder]) as sandbox,
        IndexRelay(Index(sources), sandbox.listener, scratch) as relay,
    ):
        env = sandbox.environment(sandbox.root / "home") | {
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_DEFAULT_INDEX": relay.url,
            "UV_CONCURRENT_DOWNLOADS": str(CONNECTIONS),
            # Its own, or one package's build could change another agent's files.
            "UV_CACHE_DIR": str(folder / ".uv-cache"),
            # The relay gives up on a silent index. A slow one, or a busy machine, is no fault.
            "UV_HTTP_TIMEOUT": "86400",
            "UV_COMPILE_BYTECODE_TIMEOUT": "0",
        }
        # uv passes over a file without a date. The relay has applied the user's own cut-off.
        if as_of:
            env["UV_EXCLUDE_NEWER"] = end_of(as_of)
        for argv in steps:
            command = Command("uv", argv, env, "/")
            if failure := run_inside(sandbox, command, IDLE_SECONDS, lambda: bool(relay.requests)):
                raise relay.failure or _failure(without_addresses(one_line(failure, 4000)))
    remove_tree(folder / ".uv-cache")


def _failure(said: str) -> InstallFailed:
    python = re.search(r"Python ?[>=<~]|Python (version|ABI|implementation)", said)
    cause = said if len(said) <= 500 else f"{said[:200]} … {said[-300:]}"
    return (_OtherPython if python else InstallFailed)(cause)
