"""The levels of isolation, and what a sandbox is shown at each."""

import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.places import user_home
from capdrill.core.untrusted import one_line
from capdrill.sandbox import container, runtimes
from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.container import DEFAULT_IMAGE, Bind, Image
from capdrill.sandbox.mounts import SYSTEM, is_shared_system, is_system, outermost

# Where the throwaway folders appear. Not under /tmp, which agents' own sandboxes treat specially.
INSIDE = Path("/drill")

UNPROTECTED = (
    "the agent gets a throwaway home and a cleared environment, but it can read and write your "
    "files, see your processes and reach the network"
)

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
    image: Image | None = None

    @property
    def user(self) -> tuple[int, int]:
        """The agent's user and group."""
        return container.user() if self.image else (os.geteuid(), os.getegid())


def choose(wanted: Level | None = None, image: str | None = None) -> Isolation:
    """The level asked for, or else the best that this machine has without an image."""
    if image and wanted not in (None, Level.CONTAINER):
        raise InputError(f"--image goes with --isolation container, not {wanted}")
    if image or wanted is Level.CONTAINER:
        return Isolation(Level.CONTAINER, container.find_image(image or DEFAULT_IMAGE))
    if wanted is Level.PROCESS:
        return Isolation(wanted)
    problem = namespace_problem()
    if problem and wanted:
        raise InputError(f"this machine cannot isolate with namespaces: {problem}")
    return Isolation(Level.PROCESS if problem else Level.NAMESPACE)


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


def bubblewrap_command(
    root: Path, readable: Iterable[Path], writable: Iterable[Path], hidden: Iterable[Path]
) -> list[str]:
    """Nothing is visible unless it is named here."""
    command = [*_namespaces(), *_system_mounts(), "--tmpfs", "/tmp", "--dir", "/var/tmp"]
    home = user_home().resolve()
    if is_system(home) and home.is_dir():
        command += ["--tmpfs", str(home)]
    for path in outermost(readable):
        if not is_system(path) or path.is_relative_to(home):
            command += ["--ro-bind-try", str(path), str(path)]
    for path in writable:
        command += ["--bind", str(path), str(path)]
    for path in hidden:
        command += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    for bind in _accounts(root, os.geteuid(), os.getegid()):
        command += ["--ro-bind", str(bind.source), str(bind.target)]
    return [*command, "--bind", str(root), str(INSIDE), "--chdir", "/"]


def container_mounts(
    root: Path, readable: Iterable[Path], writable: Iterable[Path], hidden: Iterable[Path]
) -> tuple[list[Bind], list[Path]]:
    """What to bind, and where to put empty folders. The system's programs are the image's own."""
    hidden = list(hidden)
    shown = (path for path in readable if path.exists() and not is_shared_system(path))
    binds = [
        *(Bind(path, path) for path in outermost(shown)),
        *(Bind(path, path, writable=True) for path in writable),
        *(Bind(Path(os.devnull), path) for path in hidden if not path.is_dir()),
        *_accounts(root, *container.user()),
        Bind(root, INSIDE, writable=True),
    ]
    return binds, [Path("/tmp"), *(path for path in hidden if path.is_dir())]


def _namespaces() -> list[str]:
    command = [str(runtimes.bubblewrap()), "--unshare-all", "--unshare-user", "--as-pid-1"]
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
