"""A process in a sandbox, with its output read line by line and its life in the journal."""

import codecs
import os
import re
import select
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from capdrill.core import limits
from capdrill.core.history import Kind
from capdrill.core.jsonlines import Lines, LineTooLong
from capdrill.core.untrusted import one_line
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.sandbox import Sandbox

WRITE_SECONDS = 30
# The name of a gateway's process begins so.
GATEWAY = "gateway"
# Logs are evidence only up to a point. The last lines are always kept for a diagnosis.
STDERR_EVENTS = 200
STDERR_TAIL = 4000

# What a shell or a launcher exits with when its program could not start, or died of a signal.
_FATAL = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGKILL, signal.SIGSEGV)
_CRASHES = (126, 127, *(128 + number for number in _FATAL))
_ERROR = re.compile(r"\w*Error\b.*:")


@dataclass(frozen=True)
class Command:
    name: str
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: str


class Process:
    """`on_line` is called for each line of stdout, then `on_exit`, on the thread that reads."""

    def __init__(
        self,
        sandbox: Sandbox,
        journal: Journal,
        command: Command,
        on_line: Callable[[str], None],
        on_exit: Callable[["Process"], None] = lambda _: None,
    ) -> None:
        self.name = command.name
        # Set once the process has ended and all that it wrote has been handed on.
        self.ended = False
        self.status: int | None = None
        self.stderr = ""
        self._sandbox, self._journal = sandbox, journal
        self._on_line, self._on_exit = on_line, on_exit
        self._lines, self._bytes, self._stderr_events = Lines(), 0, 0
        self._stderr_decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._writing = threading.RLock()
        self._stdin: int | None = None
        self._hung_up = False
        stdio = self._connect()
        journal.add(Kind.START, process=self.name, argv=list(command.argv), cwd=command.cwd)
        try:
            self.pid, self._exit = sandbox.spawn(command.argv, command.env, command.cwd, stdio)
        finally:
            for fd in stdio:
                os.close(fd)
        threading.Thread(target=self._pump, name=self.name, daemon=True).start()

    @property
    def crashed(self) -> bool:
        return self.status is not None and (self.status < 0 or self.status in _CRASHES)

    def write(self, data: bytes) -> None:
        with self._writing:
            while data and self._stdin is not None:
                if not _ready(self._stdin, select.POLLOUT, WRITE_SECONDS):
                    self._journal.fail("the agent does not read its input")
                    return self.close_input()
                try:
                    data = data[os.write(self._stdin, data) :]
                except BrokenPipeError:
                    self.close_input()

    def close_input(self) -> None:
        with self._writing:
            if self._stdin is not None:
                os.close(self._stdin)
                self._stdin = None

    def signal(self, number: signal.Signals, group: bool = False) -> None:
        self._journal.add(Kind.SIGNAL, process=self.name, signal=number.name)
        self._sandbox.signal(self.pid, number, group)

    def hang_up(self) -> None:
        if not (self.ended or self._hung_up):
            self._journal.add(Kind.HANGUP, process=self.name)
        self._hung_up = True
        self.close_input()

    def stop(self, patience: float) -> None:
        """End it as a polite client does: close its input, then SIGTERM, then SIGKILL."""
        self.hang_up()
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self._journal.wait(lambda: self.ended, patience):
                return
            self.signal(number)
            patience *= 3
        self._journal.wait(lambda: self.ended, patience)

    @property
    def is_gateway(self) -> bool:
        return self.name.startswith(GATEWAY)

    def last_words(self) -> str:
        """How it ended, and the end of its stderr."""
        lines = [line for line in self.stderr.splitlines() if line.strip()]
        # Node puts the cause above a stack trace, where Python puts it below.
        cause = [line[:200] for line in lines[:-4] if _ERROR.match(line)][-1:]
        end = one_line(" | ".join([*cause, " | ".join(lines[-4:])[-400:]]), 600)
        said = f"; its stderr ends: {end}" if lines else ""
        who = "the gateway" if self.is_gateway else "the agent"
        if self.status is None:
            return f"{who} is still running{said}"
        how = f"died of signal {-self.status}" if self.status < 0 else f"exited with {self.status}"
        return f"{who} {how}{said}"

    def _connect(self) -> tuple[int, int, int]:
        """Keep our ends of its standard streams, and return its own."""
        (stdin, into), (self._stdout, stdout), (self._stderr, stderr) = (os.pipe() for _ in "012")
        self._stdin = into
        os.set_blocking(into, False)
        return stdin, stdout, stderr

    def _pump(self) -> None:
        readers = {self._stdout: self._read_stdout, self._stderr: self._read_stderr}
        poller = select.poll()
        for fd in (*readers, self._exit):
            poller.register(fd, select.POLLIN)
        status = None
        try:
            # A survivor can hold the pipes open, so after the exit read only what is there.
            while not self._journal.failed and (
                ready := poller.poll(None if status is None else 0)
            ):
                for fd, _ in ready:
                    chunk = os.read(fd, 65536)
                    if fd == self._exit:
                        status = int(chunk or -signal.SIGKILL)
                    else:
                        self._count(chunk)
                        readers[fd](chunk)
                    if fd == self._exit or not chunk:
                        poller.unregister(fd)
            self._read_stdout(b"")
            if status is not None:
                self.status = status
                self._on_exit(self)
                self._journal.add(Kind.EXIT, process=self.name, status=status)
                self.ended = True
        except LineTooLong:
            size = limits.LINE_BYTES // limits.MIB
            self._journal.fail(f"the agent flooded stdout with a line of more than {size} MiB")
        except RecursionError:
            self._journal.fail(f"the agent sent JSON nested more than {limits.JSON_DEPTH} deep")
        except Exception as error:
            self._journal.fail(f"capdrill could not follow the agent's output: {error!r}")
        finally:
            self._journal.wake()
            self.close_input()
            for fd in (self._stdout, self._stderr, self._exit):
                os.close(fd)

    def _count(self, chunk: bytes) -> None:
        self._bytes += len(chunk)
        if self._bytes > limits.OUTPUT_BYTES:
            size = limits.OUTPUT_BYTES // limits.MIB
            self._journal.fail(f"the agent flooded its output with more than {size} MiB")

    def _read_stdout(self, chunk: bytes) -> None:
        for line in self._lines.feed(chunk):
            if not self._journal.failed:
                self._on_line(line)

    def _read_stderr(self, chunk: bytes) -> None:
        text = self._stderr_decoder.decode(chunk, final=not chunk)
        self.stderr = (self.stderr + text)[-STDERR_TAIL:]
        self._stderr_events += 1
        if text and self._stderr_events <= STDERR_EVENTS:
            self._journal.add(Kind.STDERR, process=self.name, text=text[:STDERR_TAIL])
        elif not chunk and self._stderr_events > STDERR_EVENTS + 1:
            end = f"(more was left out; it ends:)\n{self.stderr}"
            self._journal.add(Kind.STDERR, process=self.name, text=end)


def _ready(fd: int, event: int, seconds: float) -> bool:
    poller = select.poll()
    poller.register(fd, event)
    return bool(poller.poll(seconds * 1000))
