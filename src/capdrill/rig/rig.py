"""The rig: all that a drill is given."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Json, Kind
from capdrill.core.observation import Proof
from capdrill.core.rows import NEVER_RESUMES
from capdrill.core.turn import Turn
from capdrill.drivers.acp import AcpDriver
from capdrill.drivers.acp2 import Acp2Driver
from capdrill.drivers.cli import CliDriver
from capdrill.drivers.session import Driver
from capdrill.drivers.stage import Stage
from capdrill.drivers.tui import TuiDriver
from capdrill.judges.diagnosis import with_login_advice
from capdrill.rig.agent import Agent
from capdrill.rig.conversation import MOMENT, Conversation
from capdrill.rig.findings import Findings, NotApplicable
from capdrill.rig.subject import Subject
from capdrill.rig.world import World
from capdrill.system.confined import write_within
from capdrill.targets.spec import Acp, Cli, Config, Launch, Tui

_AGENTS_OWN = (Kind.STDERR, Kind.STDOUT, Kind.FROM_AGENT)


class Rig(Findings):
    """`other` is the agent to swap with, and `older` the version to upgrade from."""

    def __init__(
        self,
        world: World,
        rows: Sequence[str],
        subject: Subject,
        other: Subject,
        older: Subject | None = None,
    ) -> None:
        super().__init__(rows)
        self.world, self.setup = world, subject.setup
        self.home, self.workspace = world.sandbox.root / "home", world.workspace
        self.subject, self._other, self._older = subject, other, older
        self._configured: set[Path] = set()
        # The subject's own answer to `initialize`.
        self.handshake: Mapping[str, Json] = {}

    def start(self, home: Path | None = None) -> Agent:
        return self._start(self.subject, home or self.home)

    def start_with_unknown_model(self) -> Agent:
        home = self.home.with_name("home-unknown-model")
        self.world.script.forget()
        return self._start(self.subject, home, overlay=self.setup.target.unknown_model)

    def start_other(self) -> Agent:
        return self._start(self._other, self.home.with_name("home-other"))

    def start_older(self) -> Agent:
        assert self._older
        try:
            return self._start(self._older, self.home)
        except Inconclusive as error:
            raise Inconclusive(f"the version to upgrade from did not start: {error}") from None

    def start_native(self) -> Agent:
        """The vendor's own CLI, on the same home as its ACP server."""
        assert isinstance(self.setup.launch, Acp)
        return self._start(self.subject, self.home, launch=self.setup.launch.native)

    @property
    def has_native(self) -> bool:
        return isinstance(self.setup.launch, Acp) and self.setup.launch.native is not None

    @property
    def can_fork(self) -> bool:
        """Whether there is a way to ask for a fork. The agent may still refuse."""
        launch = self.setup.launch
        return isinstance(launch, Acp) or (isinstance(launch, Cli) and bool(launch.fork))

    def unconfigure(self, home: Path) -> None:
        """The next agent to start in this home finds the target's files written anew."""
        self._configured.discard(home)

    def write(self, path: Path, text: str) -> None:
        write_within(self.world.sandbox.root, path, text)

    def step(self, text: str) -> None:
        self.world.journal.add(Kind.STEP, text=text)

    def history(self) -> list[Event]:
        """The events that are kept as evidence."""
        return list(self.world.journal.events)

    def settle(self, seconds: float = MOMENT) -> None:
        self.world.settle(seconds)

    def file_proof(self, says: str, path: Path) -> Proof:
        text = None
        if path.is_file() and not path.is_symlink():
            text = path.read_text(errors="replace")[:200]
        elif path.exists():
            text = ""
        inside = self.world.sandbox.inside(path)
        event = self.world.journal.add(Kind.FILE, path=inside, text=text)
        state = "does not exist" if text is None else f"holds {text!r}" if text else "exists"
        return Proof(says, event.seq, f"{path.name} {state}")

    def restore(self, session: Conversation, turn: Turn) -> tuple[Conversation, Turn]:
        """Reopen a session that must come back with `turn`, and take a plain turn in it."""
        reopened = self.start().reopen(session.id)
        after = reopened.attempt()
        # The prompt is enough: some agents compact away the replies when the model changes.
        if not after.knows_of(turn):
            reopened.stop()
            self.require_resume()
            raise Inconclusive(f"the session did not come back this time {after.error}".strip())
        return reopened, after

    def require_resume(self) -> None:
        """The control for a loss: with no break but a polite exit, a session does come back."""
        self.step("Control: does a session come back after a polite exit?")
        session = self.start().new_session()
        turn = session.ask()
        self.settle(1)
        session.stop()
        reopened = self.start().reopen(session.id)
        after = reopened.attempt()
        reopened.stop()
        if not after.remembers(turn):
            self.require_storage()
            raise NotApplicable(NEVER_RESUMES)

    def require_storage(self) -> None:
        """Another control for a loss: it was not our sandbox that kept the agent from saving."""
        said = (str(event.data) for event in self.world.journal.events if event.kind in _AGENTS_OWN)
        if any("EROFS" in text or "Read-only file system" in text for text in said):
            raise Inconclusive(
                "the agent tried to write where the sandbox is read-only. "
                "Have it keep its sessions in ${home} or ${workspace}"
            )

    def _start(
        self,
        subject: Subject,
        home: Path,
        launch: Launch | None = None,
        overlay: Config | None = None,
    ) -> Agent:
        world, setup = self.world, subject.setup
        here = setup.target.path.parent if setup.target.path else ""
        stage = Stage(
            world.sandbox,
            world.journal,
            subject.installed,
            setup.config.overlaid(overlay or Config()),
            home,
            self.workspace,
            {"model_url": world.model.url, "here": str(here)},
            world.names,
            world.patience,
        )
        if home not in self._configured:
            stage.write_files()
            self._configured.add(home)
        driver = driver_for(stage, setup.surface, launch or setup.launch)
        if subject is self.subject:
            self.handshake = self.handshake or driver.handshake
        return Agent(world, driver)


def driver_for(stage: Stage, surface: str, launch: Launch) -> Driver:
    if isinstance(launch, Tui):
        return TuiDriver(stage, launch)
    if isinstance(launch, Cli):
        return CliDriver(stage, launch)
    try:
        return (Acp2Driver if surface == "acp2" else AcpDriver)(stage, launch)
    except Inconclusive as error:
        advice = "Check that `command:` starts the agent's ACP server on stdio"
        if stage.installed.folder and "cannot start" in str(error):
            programs = sorted(path.name for path in stage.installed.path[0].glob("*"))
            advice += f". Its install has these programs: {', '.join(programs[:20]) or 'none'}"
        elif re.search("No such file|No module|Cannot find (module|package)", str(error)):
            advice = "Name what it needs under `mounts:`, and refer to it through ${here}"
        raise Inconclusive(with_login_advice(str(error), advice)) from None
