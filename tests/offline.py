"""Runs a whole `capdrill` command where only loopback exists, for the modes that isolate less.

The home there is made up, the environment is cleared, and the real home is hidden.
"""

import json
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.places import DATA
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import Level, choose
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Done:
    status: int
    # All of stdout and stderr.
    printed: str
    out: Path

    @property
    def entry(self):
        (entry,) = json.loads((self.out / "matrix.json").read_text())["targets"]
        return entry

    @property
    def values(self):
        return {row: cell["value"] for row, cell in self.entry["cells"].items()}

    @property
    def written(self):
        return "".join(path.read_text() for path in self.out.rglob("*") if path.is_file())


class Nesting(Sandbox):
    """No pid namespace: the /proc that comes with one cannot have a sandbox started inside it."""

    def _start_keeper(self, prefix, stack):
        instead = {
            "--unshare-all": ["--unshare-net", "--unshare-ipc", "--unshare-uts"],
            "--as-pid-1": [],
            "--proc": ["--bind", "/proc"],
        }
        super()._start_keeper([new for old in prefix for new in instead.get(old, [old])], stack)


class Offline:
    """`listener` is a socket on that loopback, for a server that the test runs outside."""

    def __init__(self, sandbox):
        self._sandbox, self.listener = sandbox, sandbox.listener
        self.home = sandbox.root / "home"
        self.inside = sandbox.inside

    def drill(self, *arguments, path=(), env=None):
        """`capdrill run`, with `path` in front of the system's own PATH."""
        out = self._sandbox.root / "out"
        run = ["-m", "capdrill", "run", *map(str, arguments), "-n", "1", "--out", self.inside(out)]
        return Done(*self.run([sys.executable, *run], path, env), out)

    def run(self, words, path=(), env=None):
        """Its exit status, and all that it printed."""
        argv, journal = ["sh", "-c", 'exec "$@" 2>&1', "sh", *words], Journal(self._sandbox.is_busy)
        own = self._sandbox.environment(self.home, path) | {"CAPDRILL_CACHE": str(cache_dir())}
        command, lines = Command("capdrill", argv, own | (env or {}), self.inside(self.home)), []
        process = Process(self._sandbox, journal, command, lines.append)
        process.close_input()
        assert journal.wait(lambda: process.ended, patience=120), lines
        return process.status, "\n".join(lines)


@contextmanager
def offline(*readable):
    with Nesting(choose(Level.NAMESPACE), [DATA, Path(sys.prefix), cache_dir(), *readable]) as box:
        yield Offline(box)
