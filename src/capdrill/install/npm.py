"""npm fetches outside the sandbox, with the user's settings. Install scripts run inside it."""

import json
import os
import re
from pathlib import Path

from capdrill.core.jsondata import Json
from capdrill.core.places import user_home
from capdrill.core.untrusted import one_line
from capdrill.install.days import end_of
from capdrill.install.spec import Install
from capdrill.install.step import run_inside, run_outside
from capdrill.sandbox import holds, runtimes
from capdrill.sandbox.cache import (
    InstallFailed,
    NotPublished,
    cache_dir,
    downloads_dir,
    without_addresses,
)
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.mounts import program_mounts
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox

SCRIPT_IDLE_SECONDS = 60

_NO_CHILDREN = Path(__file__).with_name("no_children.cjs")


class TooLate(NotPublished):
    """The registry has no version of a package in this range from the day that was asked for."""

    def __init__(self, said: str, package: str = "", wanted: str = "") -> None:
        super().__init__(said)
        self.package, self.wanted = package, wanted


def view(package: str, *fields: str) -> dict[str, Json]:
    # With one field to show, npm prints it bare. Every package has a name and a version.
    shown = json.loads(_npm("view", package, "name", "version", *fields, "--json") or "{}")
    if isinstance(shown, list):  # since npm 12
        shown = shown[-1] if shown else {}
    return dict(shown)


def is_exact(wanted: str) -> bool:
    """Whether a dependency names one version, under its own name or another."""
    return bool(re.fullmatch(r"(npm:.+@)?[=v]?\d+\.\d+\.\d+([-+][\w.+-]+)?", wanted))


def programs_of(package: str) -> list[str]:
    """The executables that a package installs, by the registry's word."""
    return list(found) if isinstance(found := view(package, "bin").get("bin"), dict) else []


def install_into(folder: Path, install: Install, isolation: Isolation) -> Path:
    """Returns the Node that it is for."""
    node = runtimes.node(portable=isolation.image is not None)
    (folder / "package.json").write_text('{"private": true}')
    packages = [f"{package.name}@{package.version}" for package in install.packages]
    quiet = ("--no-audit", "--no-fund", "--ignore-scripts", "--include=optional")
    command = ["install", "--prefix", str(folder), *quiet]
    if install.as_of:
        command += ["--package-lock", "--save", "--save-exact"]
        _npm(*command, f"--before={end_of(install.as_of)}", *packages, cwd=folder, node=node)
        if _ask_for_late_parts(folder):
            _npm(*command, cwd=folder, node=node)
    else:
        _npm(*command, *packages, cwd=folder, node=node)
    if scripted := with_install_scripts(folder):
        npm = node.with_name("npm")
        with Sandbox(isolation, program_mounts(node) | program_mounts(npm), [folder]) as sandbox:
            env = sandbox.environment(sandbox.root / "home", [npm.parent])
            # npm 12 skips a script that nobody has approved, and calls that a success.
            env["npm_config_dangerously_allow_all_scripts"] = "true"
            for name in scripted:
                rebuild = Command("npm", [str(npm), "rebuild", "--offline", name], env, str(folder))
                failure = run_inside(sandbox, rebuild, SCRIPT_IDLE_SECONDS)
                # A dependency's script may want the network for something optional.
                if failure and name in (package.name for package in install.packages):
                    raise InstallFailed(f"its install script failed offline: {_cause(failure)}")
    return node


def _ask_for_late_parts(folder: Path) -> bool:
    """A release's programs for each platform may be published after midnight, and it before.

    They are optional, so npm leaves them out without a word. Their versions are exact, so no day
    could change which they are. The lock file holds all else in place while they are added.
    """
    lock = json.loads((folder / "package-lock.json").read_bytes())
    # npm 11 leaves an entry without a version for each, and would never look for it again.
    locked = {where: it for where, it in lock["packages"].items() if "version" in it or not where}
    present = {where.rpartition("node_modules/")[2] for where in locked}
    late = {
        name: wanted
        for package in locked.values()
        for name, wanted in package.get("optionalDependencies", {}).items()
        if name not in present and is_exact(wanted)
    }
    if late:
        manifest = json.loads((folder / "package.json").read_bytes())
        (folder / "package.json").write_text(json.dumps(manifest | {"optionalDependencies": late}))
        (folder / "package-lock.json").write_text(json.dumps(lock | {"packages": locked}))
    return bool(late)


def with_install_scripts(folder: Path) -> list[str]:
    locked = json.loads((folder / "node_modules/.package-lock.json").read_bytes())["packages"]
    scripted = (where for where, package in locked.items() if package.get("hasInstallScript"))
    return list(dict.fromkeys(where.rpartition("node_modules/")[2] for where in scripted))


def _npm(*arguments: str, cwd: Path | None = None, node: Path | None = None) -> str:
    folder = (node or runtimes.node()).parent
    guard = f"--require {json.dumps(str(_NO_CHILDREN), ensure_ascii=False)}"
    env = {
        "PATH": f"{folder}:{os.environ.get('PATH', '')}",
        "HOME": str(user_home()),
        "NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} {guard}".strip(),
        "npm_config_cache": str(downloads_dir() / "npm"),
        "npm_config_global": "false",
        "npm_config_update_notifier": "false",
        # npm's own defaults take over a minute to admit that a registry is down.
        "npm_config_fetch_retry_mintimeout": "500",
        "npm_config_fetch_retry_maxtimeout": "2000",
    }
    with holds.holding(downloads_dir()):
        done = run_outside([str(folder / "npm"), *arguments], env, cwd or cache_dir())
    if done.returncode == 0:
        return done.stdout
    if late := re.search(r"version found for (@?[^@\s]+)@(.+) with a date before", done.stderr):
        raise TooLate(_cause(done.stderr), late[1], late[2])
    missing = re.search(r"\bE404\b|\bETARGET\b", done.stderr)
    raise (NotPublished if missing else InstallFailed)(_cause(done.stderr))


def _cause(stderr: str) -> str:
    lines = [line.removeprefix("npm error").strip() for line in stderr.splitlines()]
    said = " ".join(line for line in lines if not re.match(r"npm warn|A complete log", line))
    return one_line(without_addresses(said), 400)
