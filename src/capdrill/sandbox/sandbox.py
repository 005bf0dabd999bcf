"""One drill's world: a throwaway folder, and a keeper that starts processes in isolation."""

import contextlib
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import Json
from capdrill.core.places import PACKAGE
from capdrill.core.untrusted import one_line
from capdrill.sandbox import container, runtimes
from capdrill.sandbox.container import Bind, ContainerImage
from capdrill.sandbox.isolation import (
    INSIDE,
    Isolation,
    Level,
    bubblewrap_command,
    container_mounts,
    has_overlays,
)
from capdrill.sandbox.mounts import (
    is_shared_system,
    is_system_software,
    program_mounts,
    sockets_in,
    straightened,
)
from capdrill.sandbox.project import ProjectCopy, copy_project
from capdrill.sandbox.scratch import remove_tree
from capdrill.sandbox.view import show

KEEPER = Path(__file__).with_name("keeper.py")
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
KEEPER_SECONDS = 120
LEAST_FREE_BYTES = 8 * 2**20

# In a container, a link to the Python that runs the keeper.
CONTAINER_PYTHON = INSIDE / "etc/python"
_CONTAINER_START = f"""
exec 2>{INSIDE}/etc/log
for python in "$0" "$(command -v python3)"; do
    "$python" -ISc '' && ln -s "$python" {CONTAINER_PYTHON} && exec "$python" -IS "$@"
done
echo "the image needs glibc, or a python3 of its own" >&2
: >{INSIDE}/etc/failed
"""


class Sandbox:
    """`root` is the throwaway folder as capdrill sees it; inside() is how the agent sees it.

    `listener` is a listening socket on the sandbox's own loopback. Paths in `readable` and
    `writable` keep their names inside, and a readable folder is shown without its secrets. Paths
    in `hidden` are covered up. In `compiled`, Node keeps the code that it has compiled. The folder
    `project` is copied to `workspace`, which inside has the path of the original.
    """

    def __init__(
        self,
        isolation: Isolation,
        readable: Iterable[Path] = (),
        writable: Iterable[Path] = (),
        hidden: Iterable[Path] = (),
        compiled: Path | None = None,
        project: Path | None = None,
    ) -> None:
        self.isolation, self._project = isolation, project
        self._caches = {"NODE_COMPILE_CACHE": str(compiled)} if compiled else {}
        writable = [*writable, *map(Path, self._caches.values())]
        self._disk_was_full = False
        # CPU seconds, known once the sandbox is closed.
        self.keeper_cpu = self.agent_cpu = 0.0
        self._lock = threading.Lock()
        with contextlib.ExitStack() as stack:
            scratch = os.environ.get("CAPDRILL_SCRATCH")
            self.root = Path(tempfile.mkdtemp(prefix="capdrill-", dir=scratch)).resolve()
            stack.callback(remove_tree, self.root)
            for folder in ("home", "tmp", "etc"):
                (self.root / folder).mkdir()
            self.workspace, readable = self.root / "work", {*readable, PACKAGE}
            self.project_copy = self._copy_project(project, readable) if project else ProjectCopy()
            if isolation.level is Level.PROCESS:
                self._start_keeper([], stack)
            else:
                self._isolate(readable, writable, set(hidden), stack)
            stack.callback(self._hang_up)
            self._cleanup = stack.pop_all()

    def _copy_project(self, project: Path, readable: set[Path]) -> ProjectCopy:
        needed = readable | program_mounts(Path(sys.executable))
        named = [path for path in map(straightened, needed) if path.is_relative_to(project)]
        overlays = self.isolation.level is Level.NAMESPACE and has_overlays(project)
        return copy_project(project, self.workspace, named, self.root.parent, overlays)

    def _in_project(self, path: Path) -> bool:
        return self._project is not None and path.is_relative_to(self._project)

    def _isolate(
        self,
        readable: set[Path],
        writable: list[Path],
        hidden: set[Path],
        stack: contextlib.ExitStack,
    ) -> None:
        image = self.isolation.image
        python = runtimes.python(portable=True) if image else Path(sys.executable)
        # A namespace has all of the system already, and an image has its own.
        present = is_shared_system if image else is_system_software
        wanted = {path for path in readable | program_mounts(python) if not present(path)}
        copies = Path(tempfile.mkdtemp(prefix="capdrill-", dir=self.root.parent))
        stack.callback(remove_tree, copies)
        wanted = {path for path in wanted if not self._in_project(path)}
        binds = show(wanted, copies, mount_points=[*writable, *hidden])
        binds = [it for it in binds if not self._in_project(it.target)] + self.project_copy.binds
        hidden |= sockets_in(bind.target for bind in binds if bind.source == bind.target)
        binds += (Bind(path, path, writable=True) for path in writable)
        if image:
            self._start_container(image, python, *container_mounts(self.root, binds, hidden), stack)
        else:
            self._start_keeper(bubblewrap_command(self.root, binds, hidden), stack)

    def _start_keeper(self, prefix: list[str], stack: contextlib.ExitStack) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            keeper = subprocess.Popen(
                [*prefix, sys.executable, "-I", "-S", str(KEEPER), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env={},
                start_new_session=True,
            )
        stack.enter_context(keeper)
        self._greet(stack, lambda: keeper.communicate()[1])

    def _start_container(
        self,
        image: ContainerImage,
        python: Path,
        binds: list[Bind],
        empty: list[Path],
        stack: contextlib.ExitStack,
    ) -> None:
        """A container inherits no socket, so its keeper calls one in the shared folder."""
        etc = self.root / "etc"
        folder = os.open(etc, os.O_RDONLY)
        stack.callback(os.close, folder)
        argv = [
            "/bin/sh",
            "-c",
            _CONTAINER_START,
            str(python),
            str(KEEPER),
            f"{INSIDE}/etc/control_socket",
        ]
        with socket.socket(socket.AF_UNIX) as control_socket:
            control_socket.bind(
                f"/proc/self/fd/{folder}/control_socket"
            )  # the full path may be too long for a socket
            control_socket.listen()
            stack.enter_context(container.running(image, argv, binds, empty))
            deadline = time.monotonic() + KEEPER_SECONDS
            while not select.select([control_socket], [], [], 0.2)[0]:
                if (etc / "failed").exists() or time.monotonic() > deadline:
                    raise _did_not_start((etc / "log").read_bytes())
            self._control = control_socket.accept()[0]
        (etc / "control_socket").unlink()
        self._greet(stack, (etc / "log").read_bytes)

    def _greet(self, stack: contextlib.ExitStack, last_words: Callable[[], bytes]) -> None:
        stack.enter_context(self._control)
        self._control.settimeout(KEEPER_SECONDS)
        _, fds, _, _ = socket.recv_fds(self._control, 1, 1)
        if not fds:
            raise _did_not_start(last_words())
        os.set_inheritable(fds[0], False)
        self.listener = stack.enter_context(socket.socket(fileno=fds[0]))

    def _hang_up(self) -> None:
        """The keeper ends every process, and its last line says what they cost."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            self._control.shutdown(socket.SHUT_WR)
            with self._lock, self._control.makefile("rb") as rest:
                cpu = json.loads(rest.readlines()[-1])
            self.keeper_cpu, self.agent_cpu = float(cpu["keeper"]), float(cpu["agents"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def inside(self, path: Path) -> str:
        if self.isolation.level is Level.PROCESS:
            return str(path)
        if self._project and path.is_relative_to(self.workspace):
            return str(self._project / path.relative_to(self.workspace))
        return str(INSIDE / path.relative_to(self.root))

    @property
    def python(self) -> str:
        """One that runs inside, with the standard library."""
        return str(CONTAINER_PYTHON) if self.isolation.image else sys.executable

    def environment(self, home: Path, path: Iterable[Path] = ()) -> dict[str, str]:
        """All that a process inherits. Nothing in it comes from the user's own environment."""
        private_tmp = self.isolation.level is not Level.PROCESS
        return {
            "HOME": self.inside(home),
            "PATH": ":".join(dict.fromkeys([*map(str, path), *SYSTEM_PATH])),
            "TMPDIR": "/tmp" if private_tmp else str(self.root / "tmp"),
            "USER": "drill",
            "LOGNAME": "drill",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "TZ": "UTC",
            **self._caches,
        }

    def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], cwd: str, stdio: Sequence[int]
    ) -> tuple[int, int]:
        """The process's id inside, and a pipe that will hold its exit status."""
        status, writer = os.pipe()
        try:
            return self._ask("spawn", [*stdio, writer], argv=argv, env=env, cwd=cwd), status
        except BaseException:
            os.close(status)
            raise
        finally:
            os.close(writer)

    def lend_socket(self) -> socket.socket:
        """A new one, on the sandbox's own network."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._ask("lend_socket", [theirs.fileno()])
            lent = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
        lent.set_inheritable(False)
        return lent

    def connect(self, port: int) -> socket.socket:
        """To a port on the sandbox's own loopback."""
        lent = self.lend_socket()
        try:
            lent.connect(("127.0.0.1", port))
        except OSError:
            lent.close()
            raise
        return lent

    def signal(self, pid: int, number: int, group: bool = False) -> None:
        self._ask("signal", pid=pid, number=number, group=group)

    def kill(self, pids: Iterable[int]) -> None:
        """SIGKILL these processes and their descendants, whoever started them."""
        self._ask("kill", pids=list(pids))

    def sweep(self, spare: Iterable[int] = ()) -> None:
        """SIGKILL everything but the spared processes and their descendants."""
        self._ask("sweep", spare=list(spare))

    def processes(self, spare: Iterable[int] = ()) -> list[str]:
        """The command lines of what sweep() would kill."""
        return list(self._ask("processes", spare=list(spare)))

    @property
    def sees_processes(self) -> bool:
        return sys.platform == "linux" or self.isolation.level is not Level.PROCESS

    def is_busy(self) -> bool:
        return bool(self._ask("busy"))

    def check_disk(self) -> bool:
        """Whether the disk has been full at any look. Other drills free space as they end."""
        self._disk_was_full |= shutil.disk_usage(self.root).free < LEAST_FREE_BYTES
        return self._disk_was_full

    def _ask(self, do: str, fds: Sequence[int] = (), **arguments: Json) -> Json:
        self.check_disk()
        request = json.dumps({"do": do, **arguments}).encode() + b"\n"
        answer = b""
        with self._lock, contextlib.suppress(OSError):
            sent = socket.send_fds(self._control, [request], fds) if fds else 0
            self._control.sendall(request[sent:])
            while not answer.endswith(b"\n") and (more := self._control.recv(65536)):
                answer += more
        if not answer.endswith(b"\n"):
            raise Inconclusive("the sandbox stopped answering")
        return json.loads(answer)


def _did_not_start(said: bytes) -> Inconclusive:
    return Inconclusive(f"the sandbox did not start: {one_line(said.decode(errors='replace'))}")
