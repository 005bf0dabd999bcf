"""The command's input and output, copied as they come, and the signals that are meant for it.

It gets pipes or a terminal of its own, and never the user's: through those descriptors it could
write to the files behind them, or type at the user's shell.
"""

import contextlib
import os
import pty
import select
import signal
import termios
import threading
import time
import tty
from collections.abc import Callable, Iterator

from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox

# After a signal, the command has so long to end by itself.
GRACE_SECONDS = 10
# `timeout` signals a process and then its group, which is no second Ctrl-C.
SAME_SIGNAL_SECONDS = 0.5


def run_attached(sandbox: Sandbox, command: Command) -> int:
    """Returns its exit status as a shell gives it, once all that it started has been ended."""
    with contextlib.ExitStack() as stack:
        stdio, outputs = _terminal(stack) if is_interactive() else _pipes()
        try:
            pid, ending = sandbox.spawn(command.argv, command.env, command.cwd, stdio)
        finally:
            for fd in set(stdio):
                os.close(fd)
        stack.callback(os.close, ending)
        signals = stack.enter_context(_signals())
        copiers = [_copying(source, sink) for source, sink in outputs.items()]
        status = _wait(sandbox, pid, ending, signals)
        sandbox.sweep()
        for copier in copiers:
            copier.join()
    return status if status >= 0 else 128 - status


def is_interactive() -> bool:
    with contextlib.suppress(OSError):
        return os.isatty(1) and os.tcgetpgrp(0) == os.getpgrp()
    return False


def _wait(sandbox: Sandbox, pid: int, ending: int, signals: int) -> int:
    first = None
    while ending not in (ready := select.select([ending, signals], [], [], 0.5)[0]):
        since = time.monotonic() - first if first else 0
        number = os.read(signals, 1)[0] if ready else None
        if number and not first:
            first = time.monotonic()
            sandbox.signal(pid, number, group=True)
        elif since > (SAME_SIGNAL_SECONDS if number else GRACE_SECONDS):
            sandbox.sweep()
    return int(os.read(ending, 16) or -signal.SIGKILL)


@contextlib.contextmanager
def _signals() -> Iterator[int]:
    """A pipe that gets the number of each signal to end."""
    reader, writer = os.pipe()
    with contextlib.ExitStack() as stack:
        for fd in (reader, writer):
            stack.callback(os.close, fd)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                _handle(stack, number, lambda number, _: os.write(writer, bytes([number])))
        yield reader


def _handle(stack: contextlib.ExitStack, number: int, handler: Callable[..., object]) -> None:
    stack.callback(signal.signal, number, signal.signal(number, handler))


def _pipes() -> tuple[list[int], dict[int, int]]:
    """The command's three streams, and where each of its outputs goes."""
    stdin, into = os.pipe()
    if os.isatty(0):  # to read it from the background would stop capdrill
        os.close(into)
    else:
        _copying(os.dup(0), into, closes_sink=True)
    out, stdout = os.pipe()
    # One pipe for both keeps their order.
    if os.path.sameopenfile(1, 2):
        return [stdin, stdout, stdout], {out: 1}
    err, stderr = os.pipe()
    return [stdin, stdout, stderr], {out: 1, err: 2}


def _terminal(stack: contextlib.ExitStack) -> tuple[list[int], dict[int, int]]:
    """In raw mode Ctrl-C is a key like any other, which the inner terminal makes a signal of."""
    outer, inner = pty.openpty()
    keys, settings = os.dup(outer), termios.tcgetattr(0)
    stack.callback(os.close, keys)

    def resize(*_: object) -> None:
        termios.tcsetwinsize(keys, termios.tcgetwinsize(1))

    resize()
    _handle(stack, signal.SIGWINCH, resize)
    termios.tcsetattr(inner, termios.TCSANOW, settings)
    stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, settings)
    tty.setraw(0, termios.TCSANOW)
    _copying(os.dup(0), os.dup(outer), closes_sink=True)
    if os.isatty(2):
        return [inner] * 3, {outer: 1}
    err, stderr = os.pipe()
    return [inner, inner, stderr], {outer: 1, err: 2}


def _copying(source: int, sink: int, closes_sink: bool = False) -> threading.Thread:
    """When the sink fails, the source is closed, so that its writer learns of that too."""

    def copy() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(source, 65536):
                while data:
                    select.select([], [sink], [])  # the user's stream may be non-blocking
                    with contextlib.suppress(BlockingIOError):
                        data = data[os.write(sink, data) :]
        os.close(source)
        if closes_sink:
            os.close(sink)

    (thread := threading.Thread(target=copy, daemon=True)).start()
    return thread
