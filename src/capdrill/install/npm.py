"""npm fetches outside the sandbox, with the user's settings. Install scripts run inside it."""

import json
import os
import re
from datetime import datetime
from pathlib import Path

from capdrill.core.jsondata import Json, dig
from capdrill.core.places import user_home
from capdrill.core.untrusted import one_line
from capdrill.install.days import end_of, moment_of
from capdrill.install.npm_settings import npm_settings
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
from capdrill.truth.versions import order

SCRIPT_IDLE_SECONDS = 60

_NO_CHILDREN = Path(__file__).with_name("no_children.cjs")


class TooLate(NotPublished):
    """The registry has no version of a package in this range from the day that was asked for."""

    def __init__(self, said: str, package: str = "", wanted: str = "") -> None:
        super().__init__(said)
        self.package, self.wanted = package, wanted


class _Busy(InstallFailed):
    """The registry is there, and may answer later."""


def view(package: str, *fields: str) -> dict[str, Json]:
    """What the registry says of a package, less the versions that the user's cut-off holds back."""
    name = re.sub(r"(?<=.)@.*", "", package)
    cutoff = npm_settings().cutoff(name) if {"versions", "dist-tags"} & {*fields} else None
    answers = view_each(package, *fields, *(("versions", "time") if cutoff else ()))
    shown = answers[-1] if answers else {}
    return _until(cutoff, shown) if cutoff else shown


def view_each(package: str, *fields: str) -> list[dict[str, Json]]:
    """One answer for each version that `package`, such as `name@>=1`, stands for."""
    # With one field to show, npm prints it bare. Every package has a name and a version.
    command = "view", package, "name", "version", *fields, "--json"
    try:
        # With its retries, npm takes over a minute to admit that nothing listens there.
        answer = _npm(*command, "--fetch-retries=0")
    except _Busy:
        answer = _npm(*command)
    shown = json.loads(answer or "[]")
    return shown if isinstance(shown, list) else [shown]


def _until(cutoff: datetime, shown: dict[str, Json]) -> dict[str, Json]:
    """`npm view` heeds no cut-off. As in an install, a later tag falls back to an older release."""
    listed = shown.get("versions", [])
    listed = [listed] if isinstance(listed, str) else listed
    versions = [it for it in listed if (moment_of(dig(shown, "time", it)) or cutoff) <= cutoff]
    tags = {}
    for tag, tagged in shown.get("dist-tags", {}).items():
        older = (it for it in versions if "-" not in it and order(it) <= order(tagged))
        if version := tagged if tagged in versions else max(older, key=order, default=None):
            tags[tag] = version
    return shown | {"versions": versions, "dist-tags": tags}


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
    command = ["install", "--no-audit", "--no-fund", "--ignore-scripts", "--include=optional"]
    command += ["--package-lock", "--save", "--save-exact"]
    _npm(*command, *_cutoff_flags(install.as_of), *packages, prefix=folder, node=node)
    if install.as_of and _ask_for_late_parts(folder):
        _npm(*command, *_cutoff_flags(None), prefix=folder, node=node)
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


def _cutoff_flags(as_of: str | None) -> list[str]:
    """Of the user's cut-off and the day, the earlier holds. No package is exempt from a day."""
    settings = npm_settings()
    times = [time for time in (settings.before, as_of and end_of(as_of)) if time]
    exempt = () if as_of else settings.exempt
    before = [f"--before={min(times)}"] if times else []
    return before + [f"--min-release-age-exclude={pattern}" for pattern in exempt]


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


def _npm(*arguments: str, prefix: Path | None = None, node: Path | None = None) -> str:
    """The user's settings come on stdin, so no token is ever written near an install."""
    folder, prefix = (node or runtimes.node()).parent, prefix or cache_dir()
    guard = f"--require {json.dumps(str(_NO_CHILDREN), ensure_ascii=False)}"
    # npm passes over an empty variable.
    env = {name: "" for name in os.environ if name.lower().startswith("npm_config_")} | {
        "PATH": f"{folder}:{os.environ.get('PATH', '')}",
        "HOME": str(user_home()),
        "NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} {guard}".strip(),
    }
    flags = [f"--prefix={prefix}", f"--cache={downloads_dir() / 'npm'}", "--no-update-notifier"]
    flags += ["--userconfig=/dev/stdin", f"--globalconfig={os.devnull}"]
    with holds.holding(downloads_dir()):
        command = [str(folder / "npm"), *arguments, *flags]
        done = run_outside(command, env, prefix, npm_settings().npmrc)
    if done.returncode == 0:
        return done.stdout
    if late := re.search(r"version found for (@?[^@\s]+)@(.+) with a date before", done.stderr):
        raise TooLate(_cause(done.stderr), late[1], late[2])
    if re.search(r"code (E4(08|20|29)|E5\d\d|ECONNRESET)\b", done.stderr):
        raise _Busy(_cause(done.stderr))
    missing = re.search(r"\bE404\b|\bETARGET\b", done.stderr)
    raise (NotPublished if missing else InstallFailed)(_cause(done.stderr))


def _cause(stderr: str) -> str:
    lines = [line.removeprefix("npm error").strip() for line in stderr.splitlines()]
    said = " ".join(line for line in lines if not re.match(r"npm warn|A complete log", line))
    return one_line(without_addresses(said), 400)
