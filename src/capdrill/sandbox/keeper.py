"""The first process inside a sandbox. It starts agents on request, and ends them all at the end.

It runs as a script, with only the standard library. Requests are JSON lines on a Unix socket,
with file descriptors attached. When that socket closes, even by SIGKILL, nothing is left behind.
"""

import contextlib
import itertools
import json
import os
import select
import signal
import socket
import sys
import time

TYPE_CHECKING = False  # typing takes longer to import than the rest of this script
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

PR_SET_CHILD_SUBREAPER = 36


def read(path: str) -> str:
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            return os.read(fd, 4096).decode(errors="replace")
        finally:
            os.close(fd)
    except OSError:
        return ""


def listing(path: str) -> list[str]:
    try:
        return [name for name in os.listdir(path) if name.isdigit()]
    except OSError:
        return []


def status(path: str) -> list[str]:
    """State and parent come first. The name before them can hold anything."""
    return read(f"{path}/stat").rpartition(") ")[2].split(maxsplit=2) or ["X", "0"]


def descendants(spare: list[int], ancestor: int = 0) -> list[int]:
    """By default those of this process, which as the reaper has the orphans too."""
    children: dict[int, list[int]] = {}
    for name in listing("/proc"):
        state, parent, *_ = status(f"/proc/{name}")
        if state not in "ZX" and int(name) not in spare:
            children.setdefault(int(parent), []).append(int(name))
    found = [ancestor or os.getpid()]
    for pid in found:
        found.extend(children.get(pid, ()))
    return found[1:]


def threads() -> "Iterator[str]":
    # In a pid namespace, every other process is a descendant.
    pids = map(int, listing("/proc")) if os.getpid() == 1 else descendants([])
    for folder in (f"/proc/{pid}/task" for pid in pids if pid != os.getpid()):
        yield from (f"{folder}/{thread}" for thread in listing(folder))


def send_signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def kill_all(pids: list[int]) -> None:
    """Stop them all before killing any, so that none can react to another's death."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            send_signal(pid, number)


class Keeper:
    def __init__(self) -> None:
        # Child -> the pipe that is told its exit status.
        self.children: dict[int, int] = {}
        self.last_busy: list[str] = []

    def spawn(self, fds: list[int], argv: list[str], env: dict[str, str], cwd: str) -> int:
        *stdio, status_pipe = fds
        if (pid := os.fork()) == 0:
            try:
                os.setsid()
                for number, fd in enumerate(stdio):
                    os.dup2(fd, number)
                if os.isatty(0):
                    import fcntl
                    import termios

                    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
                os.closerange(3, 1024)
                for ignored in (signal.SIGPIPE, signal.SIGINT, signal.SIGXFSZ):
                    signal.signal(ignored, signal.SIG_DFL)
                os.chdir(cwd)
                os.execvpe(argv[0], argv, env)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                os.write(2, f"cannot start {argv[0]}: {cause}\n".encode())
            finally:
                os._exit(127)
        self.children[pid] = status_pipe
        for fd in stdio:
            os.close(fd)
        return pid

    def signal(self, pid: int, number: int, group: bool) -> None:
        if pid in self.children:
            send_signal(-pid if group else pid, number)

    def lend_socket(self, fds: list[int]) -> None:
        """A socket stays in the network in which it was made, whoever uses it."""
        with socket.socket(fileno=fds[0]) as outside, socket.socket() as lent:
            socket.send_fds(outside, [b"\n"], [lent.fileno()])

    def processes(self, spare: list[int]) -> list[str]:
        lines = (read(f"/proc/{pid}/cmdline") for pid in descendants(spare))
        return [line.replace("\0", " ").strip() for line in lines]

    def busy(self) -> bool:
        """Whether any thread is running, waiting for a core, or waiting for the disk."""
        # The thread that was busy last time mostly still is, which spares looking at the rest.
        for thread in itertools.chain(self.last_busy, threads()):
            if status(thread)[0] in "RD":
                self.last_busy = [thread]
                return True
        return False

    def kill(self, pids: list[int]) -> None:
        """The ids come from inside the sandbox, so any that is not of this sandbox is left out."""
        own = [pid for pid in descendants([]) if pid in pids]
        kill_all([each for pid in own for each in (pid, *descendants([], pid))])

    def sweep(self, spare: list[int]) -> None:
        for _ in range(500):
            kill_all(doomed := descendants(spare))
            if not doomed:
                break
            select.select([], [], [], 0.004)
        for pid in self.children.keys() - spare:  # all that can be done without /proc
            send_signal(-pid, signal.SIGKILL)

    def reap(self, wait: bool = False) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, 0 if wait else os.WNOHANG))[0]:
                if (pipe := self.children.pop(ended[0], None)) is not None:
                    with contextlib.suppress(BrokenPipeError):
                        os.write(pipe, str(os.waitstatus_to_exitcode(ended[1])).encode())
                    os.close(pipe)

    def serve(self, control: socket.socket) -> None:
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready = select.select([control.fileno(), woken], [], [])[0]
            if woken in ready:
                os.read(woken, 4096)
                self.reap()
            if control.fileno() in ready:
                line, fds, _, _ = socket.recv_fds(control, 65536, 4)
                while line and not line.endswith(b"\n") and (more := control.recv(65536)):
                    line += more
                if not line.endswith(b"\n"):
                    return
                request: dict[str, Any] = json.loads(line) | ({"fds": fds} if fds else {})
                answer = getattr(self, request.pop("do"))(**request)
                control.sendall(json.dumps(answer).encode() + b"\n")


def main(address: str) -> None:
    if address.isdigit():
        control = socket.socket(fileno=int(address))
    else:
        control = socket.socket(socket.AF_UNIX)
        control.connect(address)
    if os.getpid() != 1 and sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The model server stays outside, and answers on a socket that belongs to this network.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(control, [b"\n"], [listener.fileno()])
    keeper = Keeper()
    try:
        with contextlib.suppress(ConnectionError):
            keeper.serve(control)
    finally:
        keeper.sweep([])
        keeper.reap(wait=True)  # only those that are reaped count in the CPU time
    times = os.times()
    cpu = {"keeper": time.process_time(), "agents": times.children_user + times.children_system}
    with contextlib.suppress(ConnectionError):
        control.sendall(json.dumps(cpu).encode() + b"\n")


if __name__ == "__main__":
    main(sys.argv[1])
