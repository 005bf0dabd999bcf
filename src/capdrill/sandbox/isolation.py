"""The levels of isolation, and what a sandbox is shown at each."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.places import user_home
from capdrill.core.untrusted import one_line
from capdrill.sandbox import container, runtimes
from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.container import DEFAULT_IMAGE, Bind, ContainerImage
from capdrill.sandbox.mounts import SYSTEM, is_system

# Where the throwaway folders appear. Not under /tmp, which agents' own sandboxes treat specially.
INSIDE = Path("/drill")

UNPROTECTED = (
    "the agent gets a throwaway home and a cleared environment, but it can read and write your "
    "files, see your processes and reach the network"
)

SYSCTL = Path("/proc/sys")

# The kernel's switches for user namespaces: the value that forbids them, and one that allows them.
_SWITCHES = {
    "user.max_user_namespaces": ("0", "15000"),
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
}

# Enough of /etc for programs to start. The rest can hold secrets, and agents' site-wide settings.
_ETC = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release"),
    *("nsswitch.conf", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "terminfo", "mime.types"),
)


class Level(StrEnum):
    NAMESPACE = "namespace"
    CONTAINER = "container"
    PROCESS = "process"


@dataclass(frozen=True)
class Isolation:
    level: Level = Level.NAMESPACE
    # Set at the container level, and only there.
    image: ContainerImage | None = None

    @property
    def user(self) -> tuple[int, int]:
        """The agent's user and group."""
        return container.user() if self.image else (os.geteuid(), os.getegid())


def choose(wanted: Level | None = None, image: str | None = None) -> Isolation:
    """The level asked for, or else the default. `process` is never chosen unasked."""
    if image and wanted not in (None, Level.CONTAINER):
        raise InputError(f"--image goes with --isolation container, not {wanted}")
    level = Level.CONTAINER if image else wanted or default_level()
    if level is None:
        lack = "this machine has neither namespaces nor a container engine to isolate an agent"
        raise InputError(f"{lack}; `capdrill doctor` says why. {remedy()}")
    if level is Level.CONTAINER:
        return Isolation(level, container.find_image(image or DEFAULT_IMAGE))
    if level is Level.NAMESPACE and (problem := namespace_problem()):
        cause = f"this machine cannot isolate with namespaces ({problem})"
        advice = _allowing_namespaces()
        raise InputError(f"{cause}. {advice}" if advice else cause)
    return Isolation(level)


def default_level() -> Level | None:
    """The first level of full isolation that this machine offers."""
    if not namespace_problem():
        return Level.NAMESPACE
    return None if container.engine_problem() else Level.CONTAINER


def remedy() -> str:
    """The one step that lets a machine without full isolation drill."""
    return (
        _allowing_namespaces()
        or container.missing_client()
        or f"On a disposable machine, add --isolation process: {UNPROTECTED}"
    )


def _allowing_namespaces() -> str | None:
    for name, (forbidding, allowing) in _SWITCHES.items():
        with contextlib.suppress(OSError):
            if SYSCTL.joinpath(*name.split(".")).read_text().strip() == forbidding:
                return f"To allow namespaces, run: sudo sysctl -w {name}={allowing}"
    return None


@cache
def namespace_problem() -> str | None:
    if sys.platform != "linux":
        return "namespaces are a feature of Linux"
    try:
        command = [*_namespaces(), *_system_mounts(), "true"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (InstallFailed, OSError, subprocess.TimeoutExpired) as error:
        return one_line(str(error))
    return (one_line(done.stderr) or "bubblewrap failed") if done.returncode else None


def has_overlays(folder: Path) -> bool:
    """Whether a namespace can lay one over this folder, which depends on its file system too."""
    try:
        command = [
            *_namespaces(overlays=True),
            *_system_mounts(),
            *_overlay(folder, folder),
            "true",
        ]
        return not subprocess.run(command, capture_output=True, timeout=60, check=False).returncode
    except (InstallFailed, OSError, subprocess.TimeoutExpired):
        return False


def _overlay(source: Path, target: Path) -> list[str]:
    return ["--overlay-src", str(source), "--tmp-overlay", str(target)]


def bubblewrap_command(root: Path, binds: Collection[Bind], hidden: Iterable[Path]) -> list[str]:
    """Nothing is visible unless it is named here."""
    command = [*_namespaces(any(bind.overlay for bind in binds)), *_system_mounts()]
    command += ["--tmpfs", "/tmp", "--dir", "/var/tmp"]
    home = user_home().resolve()
    if is_system(home) and home.is_dir():
        command += ["--tmpfs", str(home)]
    for bind in (*binds, *_accounts(root, os.geteuid(), os.getegid())):
        option = "--bind" if bind.writable else "--ro-bind-try"
        plain = [option, str(bind.source), str(bind.target)]
        command += _overlay(bind.source, bind.target) if bind.overlay else plain
    for path in hidden:
        command += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    return [*command, "--bind", str(root), str(INSIDE), "--chdir", "/"]


def container_mounts(
    root: Path, binds: Iterable[Bind], hidden: Collection[Path]
) -> tuple[list[Bind], list[Path]]:
    """What to bind, and where to put empty folders."""
    covers = (Bind(Path(os.devnull), path) for path in hidden if not path.is_dir())
    own = (*_accounts(root, *container.user()), Bind(root, INSIDE, writable=True))
    return [*binds, *covers, *own], [Path("/tmp"), *filter(Path.is_dir, hidden)]


def _namespaces(overlays: bool = False) -> list[str]:
    program = runtimes.bubblewrap_with_overlays() if overlays else runtimes.bubblewrap()
    command = [str(program), "--unshare-all", "--unshare-user", "--as-pid-1"]
    # Root keeps only what an agent's own, nested sandbox needs to map its user.
    keep = ["--cap-add", "CAP_SETFCAP"] if os.geteuid() == 0 else []
    return [*command, "--hostname", "drill", "--cap-drop", "ALL", *keep]


def _system_mounts() -> list[str]:
    command = ["--proc", "/proc", "--dev", "/dev"]
    for path in (*SYSTEM, *(f"/etc/{name}" for name in _ETC), "/sys/devices/system/cpu"):
        if path in SYSTEM and Path(path).is_symlink():
            command += ["--symlink", str(Path(path).readlink()), path]
        else:
            command += ["--ro-bind-try", path, path]
    return command


def _accounts(root: Path, uid: int, gid: int) -> list[Bind]:
    files = {
        "passwd": f"drill:x:{uid}:{gid}::{INSIDE}/home:/bin/bash\n",
        "group": f"drill:x:{gid}:\n",
        "hosts": "127.0.0.1 localhost drill\n::1 localhost\n",
    }
    for name, text in files.items():
        (root / "etc" / name).write_text(text)
    return [Bind(root / "etc" / name, Path("/etc", name)) for name in files]
