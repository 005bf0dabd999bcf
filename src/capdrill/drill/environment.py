"""The environment of one drill: the sandbox, the model, the workspace and the records.

All the agents of a drill share it, and no other drill ever sees it.
"""

import contextlib
import itertools
import os
import shutil
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json
from capdrill.drill.logbook import Logbook
from capdrill.drill.stand_ins import StandIns
from capdrill.install.agents import run_isolated
from capdrill.model.script import Script
from capdrill.sandbox.git_state import GIT_AS_DRILL, workspace_state
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.sandbox import Sandbox
from capdrill.sandbox.scratch import remove_tree
from capdrill.surfaces.kit.session import Driver

# How long an idle agent gets to act on a message, where no event shows that it has.
MOMENT = 0.3
LARGEST_STORE = 16 * 2**20

_GIT = f'git() {{ command {GIT_AS_DRILL} "$@"; }}'


class DrillEnvironment:
    def __init__(
        self,
        isolation: Isolation,
        mounts: Iterable[Path],
        patience: float,
        watches_breaks: bool,
        compiled: Path | None = None,
    ) -> None:
        # Slow to import, and planning drills needs no server.
        from capdrill.model.server import ModelServer

        self.patience = patience
        self.log = Logbook()
        self.names = (f"agent-{number}" for number in itertools.count(1))
        # The history and the workspace as they stood when a session was first reopened.
        self.at_break: tuple[list[Event], dict[str, Json]] | None = None
        self.stand_ins: StandIns | None = None
        self._watches_breaks, self._began = watches_breaks, time.time()
        with contextlib.ExitStack() as stack:
            self.sandbox = stack.enter_context(Sandbox(isolation, mounts, compiled=compiled))
            self.journal = Journal(self.sandbox.is_busy)
            self.script = Script(self.journal)
            self.model = ModelServer(self.script, self.journal, self.sandbox.listener)
            stack.enter_context(self.model)
            self.workspace = self.repository("work")
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.fail("the drill is over")
        with contextlib.suppress(Inconclusive):
            self.sandbox.sweep()
        self._cleanup.close()

    def on_exit(self, callback: Callable[[], object]) -> None:
        self._cleanup.callback(callback)

    def use_stand_ins(self) -> None:
        self.stand_ins = self.stand_ins or StandIns(self.sandbox, self.workspace, self._cleanup)

    def wait(self, happened: Callable[[], object], patience: float | None = None) -> bool:
        if patience is None:
            patience = self.patience
        elif patience:
            patience += self.log.lag
        return self.journal.wait(happened, patience)

    def pause(self, seconds: float) -> None:
        """Let the agent finish what it is doing, where no event marks the end."""
        self.wait(lambda: False, seconds)

    def repository(self, name: str) -> Path:
        """A new git repository with one commit, as agents expect to work in."""
        folder = self.sandbox.root / name
        folder.mkdir()
        (folder / "README.md").write_text("A throwaway workspace.\n")
        self.shell("git init -q -b main --template= && git add . && git commit -qm Start", folder)
        return folder

    def shell(self, script: str, cwd: Path | None = None) -> str:
        """The drill's own commands also run inside: an agent may have changed the repository."""
        argv, inside = ["sh", "-c", f"{_GIT}\n{script}"], self.sandbox.inside(cwd or self.workspace)
        process, output = run_isolated(self.sandbox, argv, (), inside, patience=60)
        if process.status != 0:
            said = process.stderr.strip()[-200:]
            raise Inconclusive(f"a script of the drill's own failed: {said}")
        return output

    def on_disk(self, word: str) -> bool:
        return any(self._holding(word))

    def files_with(self, *words: str) -> list[Path]:
        return sorted(self._holding(*words))

    def _holding(self, *words: str) -> Iterator[Path]:
        for folder, _, names in os.walk(self.sandbox.root):
            for path in (Path(folder, name) for name in names):
                with contextlib.suppress(OSError):
                    status = path.lstat()
                    fresh = (
                        status.st_mtime >= self._began - 1 and 0 < status.st_size < LARGEST_STORE
                    )
                    data = path.read_bytes() if fresh and not path.is_symlink() else b""
                    if any(word.encode() in data for word in words):
                        yield path

    def listen(self, path: str) -> tuple[socket.socket, str]:
        """A listener on the sandbox's own loopback, and the URL of this path on it."""
        listener = self.sandbox.lend_socket()
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        return listener, f"http://127.0.0.1:{listener.getsockname()[1]}{path}"

    def step(self, text: str) -> None:
        self.journal.add(Kind.STEP, text=text)

    def leftovers(self) -> list[str]:
        return self.sandbox.processes(self.log.live_pids())

    def sweep(self, ended: Driver) -> None:
        self.sandbox.sweep(self.log.live_pids(but=ended))

    def note_workspace(self) -> None:
        if self._watches_breaks:
            self.journal.add(Kind.WORKSPACE, **workspace_state(self.workspace))

    def note_break(self) -> None:
        if self._watches_breaks and self.at_break is None:
            now = workspace_state(self.workspace)
            self.at_break = list(self.journal.events), now


def copy_of(folder: Path, name: str) -> Path:
    def copy_file(source: str, destination: str) -> None:
        if Path(source).is_file():  # not a socket that the agent left
            shutil.copy2(source, destination)

    copy = folder.with_name(name)
    shutil.copytree(folder, copy, symlinks=True, copy_function=copy_file)
    return copy


@contextlib.contextmanager
def set_aside(folder: Path) -> Iterator[Path]:
    """Whatever takes the folder's place meanwhile is removed afterwards."""
    original = folder.rename(folder.with_name(f".{folder.name}-aside"))
    try:
        yield original
    finally:
        remove_tree(folder)
        original.rename(folder)
