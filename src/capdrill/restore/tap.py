"""Stands in for an agent: its bytes, signals and exit status pass through unchanged.

A message is in the log before its last byte is passed on. So whenever the tap is killed, neither
side has acted on a message that the log lacks.
"""

import os
import resource
import select
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import NoReturn
from urllib.parse import urlsplit

from capdrill.core.errors import InputError
from capdrill.core.history import Kind
from capdrill.restore.session_log import LogWriter, own_files
from capdrill.restore.tap_recorder import Recorder
from capdrill.sandbox.machine import die_with_parent

CHUNK = 2**16
LARGEST_PIPE = 2**20
WORKSPACE_SECONDS = 2

_STDIN, _STDOUT = 0, 1
_FORWARDED = ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "ABRT", "WINCH")


def tap(command: Sequence[str], log_path: Path) -> NoReturn:
    """Run the command, record what crosses its stdin and stdout, and end as it ends."""
    log = LogWriter(log_path)
    recorder = Recorder(log, own_files(log_path), command)
    agent_stdin, to_agent = os.pipe()
    from_agent, agent_stdout = os.pipe()
    ended, announce_end = os.pipe()
    agent = _start(command, agent_stdin, agent_stdout)
    _forward_signals(agent, log)
    log.start(argv=list(command), pid=agent.pid, client=_parent_name(), endpoint=_endpoints())

    def pass_input() -> None:
        while (chunk := _read(_STDIN)) and _pass(recorder, Kind.TO_AGENT, chunk, to_agent):
            pass
        log.append(Kind.HANGUP)
        os.close(to_agent)
        _let_go(_STDIN)

    def pass_output() -> None:
        while ended not in select.select([from_agent, ended], [], [])[0]:
            chunk = _read(from_agent)
            if not chunk or not _pass(recorder, Kind.FROM_AGENT, chunk, _STDOUT):
                break
        else:
            # A process that the agent left behind may hold the pipe open, so wait for no more.
            os.set_blocking(from_agent, False)
            with suppress(BlockingIOError):
                _pass(recorder, Kind.FROM_AGENT, os.read(from_agent, LARGEST_PIPE), _STDOUT)
        os.close(from_agent)
        _let_go(_STDOUT)

    _spawn(recorder.read_workspaces)
    _spawn(pass_input)
    output = _spawn(pass_output)
    status = _wait_for(agent)
    os.close(announce_end)
    output.join()
    recorder.finish(WORKSPACE_SECONDS)
    log.append(Kind.EXIT, status=status)
    _end_as(status)


def _start(command: Sequence[str], stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=stdout,
            env=_clients_environment(),
            close_fds=False,
            preexec_fn=die_with_parent,  # SIGKILL cannot be caught and passed on
        )
    except OSError as error:
        raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
    finally:
        os.close(stdin)
        os.close(stdout)


def _clients_environment() -> dict[bytes, bytes] | None:
    """As the tap was given it. Python adds LC_CTYPE to its own where there is no locale."""
    try:
        entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        return None
    return {name: value for name, _, value in (e.partition(b"=") for e in entries) if name}


def _forward_signals(agent: subprocess.Popen[bytes], log: LogWriter) -> None:
    def forward(number: int, _: FrameType | None) -> None:
        if agent.returncode is None:
            log.append(Kind.SIGNAL, signal=signal.Signals(number).name)
            with suppress(ProcessLookupError):
                os.kill(agent.pid, number)
        elif number != signal.SIGWINCH:  # Only a client that does not read keeps the tap here.
            _end_as(agent.returncode)

    for name in _FORWARDED:
        signal.signal(signal.Signals[f"SIG{name}"], forward)


def _wait_for(agent: subprocess.Popen[bytes]) -> int:
    """Python would sit on a signal that lands just before a plain wait, until the wait ends."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    while (status := agent.poll()) is None:
        os.read(woken, CHUNK)
    return status


def _spawn(body: Callable[[], None]) -> threading.Thread:
    """Start a thread that takes no signals: one that it took would not wake the main thread."""
    thread = threading.Thread(target=body, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.Signals[f"SIG{n}"] for n in _FORWARDED])
    thread.start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return thread


def _read(source: int) -> bytes:
    while True:
        try:
            return os.read(source, CHUNK)
        except BlockingIOError:  # The client may have handed over a non-blocking pipe.
            select.select([source], [], [])
        except OSError:
            return b""


def _pass(recorder: Recorder, direction: Kind, chunk: bytes, sink: int) -> bool:
    """Record a chunk and pass it on. False if nobody reads any more."""
    recorder.feed(direction, chunk)
    while chunk:
        try:
            chunk = chunk[os.write(sink, chunk) :]
        except BlockingIOError:
            select.select([], [sink], [])
        except OSError:
            return False
    return True


def _let_go(standard: int) -> None:
    """Close a standard stream for the client, and keep its number from being used again."""
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, standard)
    os.close(null)


def _end_as(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The crash was the agent's.
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)


def _parent_name() -> str | None:
    try:
        return Path(f"/proc/{os.getppid()}/comm").read_text(errors="replace").strip()
    except OSError:
        return None


def _endpoints() -> str | None:
    """The hosts in variables such as OPENAI_BASE_URL. A path or a user name may hold a key."""
    hosts = set()
    for name, value in os.environ.items():
        if name.endswith("_BASE_URL"):
            with suppress(ValueError):
                hosts.add(urlsplit(value).netloc.rpartition("@")[2])
    return ", ".join(sorted(hosts - {""})) or None
