"""A process on a pseudo-terminal, with what it draws rendered as a screen of text."""

import os
import re
import select
import signal
import termios
from collections.abc import Callable
from dataclasses import replace

import pexpect
import pyte
from pexpect.fdpexpect import fdspawn

from capdrill.core.history import Event, Kind
from capdrill.core.untrusted import one_line
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox

ROWS, COLUMNS = 60, 120
KEYS = {
    "enter": "\r",
    "esc": "\x1b",
    "tab": "\t",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "ctrl-c": "\x03",
}

# Sequences that pyte raises on, or prints as text. None of them draws anything.
_FOREIGN = re.compile(
    r"\x1b\[(?:[<=>][\d;]*[A-Za-z]|\?[\d;]*[mnu]|[\d;?]*[ $][a-z]|[\d;]*:[\d;:]*m)"
    r"|\x1b[P_][^\x1b]*\x1b\\"
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[P_][^\x1b]{0,200}\x1b?)?\Z")
_DECORATION = re.compile("[\u2500-\u259f\u2800-\u28ff]")


class Screen(pyte.Screen):
    """`answer` is given what a terminal says to a query, such as where its cursor is."""

    def __init__(self, answer: Callable[[str], object]) -> None:
        super().__init__(COLUMNS, ROWS)
        self._answer, self._unfinished = answer, ""
        self._lines = [""] * ROWS
        self._stream = pyte.Stream(self)

    def feed(self, output: str) -> None:
        output = self._unfinished + output
        cut = match.start() if (match := _UNFINISHED.search(output)) else len(output)
        self._unfinished = output[cut:]
        self._stream.feed(_FOREIGN.sub("", output[:cut]))

    def text(self) -> str:
        for y in self.dirty.intersection(range(ROWS)):
            line = self.buffer[y]
            width = min(max(line, default=-1) + 1, COLUMNS)
            self._lines[y] = "".join(line[x].data for x in range(width)).rstrip()
        self.dirty.clear()
        return "\n".join(self._lines).replace("\xa0", " ").strip("\n")

    def write_process_input(self, data: str) -> None:
        self._answer(data)


class Terminal(Process):
    """`text` is the screen as it stands."""

    def __init__(self, sandbox: Sandbox, journal: Journal, command: Command) -> None:
        self.text = ""
        self._screen = Screen(lambda answer: self.write(answer.encode()))
        command = replace(command, env={**command.env, "TERM": "xterm-256color"})
        super().__init__(sandbox, journal, command, lambda _: None)

    def press(self, key: str) -> None:
        """A key by its name, or else text."""
        self._journal.add(Kind.KEYS, process=self.name, text=f"<{key}>" if key in KEYS else key)
        self.write(KEYS.get(key, key).encode())

    def keep_screen(self) -> Event:
        return self._journal.add(Kind.SCREEN, process=self.name, text=self.text)

    def last_words(self) -> str:
        words = " ".join(_DECORATION.sub("", self.text).split())
        return f"{super().last_words()}; its screen ends: {one_line(words[-300:], 300) or 'blank'}"

    def _connect(self) -> tuple[int, int, int]:
        master, slave = os.openpty()
        termios.tcsetwinsize(master, (ROWS, COLUMNS))
        os.set_blocking(master, False)
        self._pty = fdspawn(master, encoding="utf-8", codec_errors="replace", use_poll=True)
        self._stdin = os.dup(master)
        return slave, os.dup(slave), os.dup(slave)

    def _pump(self) -> None:
        poller = select.poll()
        for fd in (self._pty.child_fd, self._exit):
            poller.register(fd, select.POLLIN)
        try:
            # A survivor can hold the terminal open, so its end is not the agent's.
            while not self._journal.failed and self._exit not in dict(poller.poll()):
                if not self._draw():
                    poller.unregister(self._pty.child_fd)
            if not self._journal.failed:
                self._draw()
                self.status = int(os.read(self._exit, 64) or -signal.SIGKILL)
                self._journal.add(Kind.EXIT, process=self.name, status=self.status)
                self.ended = True
        except Exception as error:
            self._journal.fail(f"capdrill could not follow the agent's screen: {error!r}")
        finally:
            self._journal.wake()
            self.close_input()
            self._pty.close()
            os.close(self._exit)

    def _draw(self) -> bool:
        """All that there is to read, so that a frame is seldom half drawn. False at the end."""
        try:
            for _ in range(64):
                output = self._pty.read_nonblocking(65536, timeout=0)
                self._count(output.encode())
                self._screen.feed(output)
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            return False
        finally:
            self.text = self._screen.text()
            self._journal.wake()
        return True
