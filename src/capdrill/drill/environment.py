"""What all the agents of one drill share: the sandbox, the model, the workspace and the journal."""

import contextlib
import itertools
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json
from capdrill.core.turn import Turn
from capdrill.drill.stand_ins import StandIns
from capdrill.install.agents import run_isolated
from capdrill.model.script import Script
from capdrill.sandbox.git_state import workspace_state
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit.session import Driver

LARGEST_STORE = 16 * 2**20

_GIT = 'git() { command git -c user.name=Drill -c user.email=drill@example.invalid "$@"; }'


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
        self.drivers: list[Driver] = []
        # How many were opened, since many an adapter starts its engine again for each.
        self.sessions = 0
        self.names = (f"agent-{number}" for number in itertools.count(1))
        # How long the agent idled in a plain turn. One that sleeps needs longer pauses too.
        self.lag = 0.0
        # Whether a turn has worked yet.
        self.made_contact = False
        self.last_turn: Turn | None = None
        # The event and the words of each error that ended a turn, unless the script called for it.
        self.errors: set[tuple[int | None, str]] = set()
        # The kinds of unread message that came with a start or a plain turn that then worked.
        self.harmless: set[str] = set()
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

    def use_stand_ins(self) -> None:
        self.stand_ins = self.stand_ins or StandIns(self.sandbox, self.workspace, self._cleanup)

    def wait(self, happened: Callable[[], object], patience: float | None = None) -> bool:
        if patience is None:
            patience = self.patience
        elif patience:
            patience += self.lag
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
        for folder, _, names in os.walk(self.sandbox.root):
            for path in (Path(folder, name) for name in names):
                with contextlib.suppress(OSError):
                    status = path.lstat()
                    fresh = (
                        status.st_mtime >= self._began - 1 and 0 < status.st_size < LARGEST_STORE
                    )
                    if fresh and not path.is_symlink() and word.encode() in path.read_bytes():
                        return True
        return False

    def unexplained(self) -> str | None:
        """A message that capdrill could not interpret, and that no control has shown to be idle."""
        unread = (each for driver in self.drivers for each in driver.unread)
        return next((text for kind, text in unread if kind not in self.harmless), None)

    def leftovers(self) -> list[str]:
        return self.sandbox.processes(self._live_pids())

    def sweep(self, ended: Driver) -> None:
        self.sandbox.sweep(self._live_pids(but=ended))

    def note_workspace(self) -> None:
        if self._watches_breaks:
            self.journal.add(Kind.WORKSPACE, **workspace_state(self.workspace))

    def note_break(self) -> None:
        if self._watches_breaks and self.at_break is None:
            now = workspace_state(self.workspace)
            self.at_break = list(self.journal.events), now

    def _live_pids(self, but: Driver | None = None) -> list[int]:
        drivers = (driver for driver in self.drivers if driver is not but)
        return [p.pid for driver in drivers for p in driver.processes if not p.ended]
