"""One started agent, as a drill uses it."""

import signal
from collections.abc import Sequence
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.turn import Turn
from capdrill.drill.advice import with_advice
from capdrill.drill.conversation import MOMENT, Conversation
from capdrill.drill.diagnosis import why_it_failed
from capdrill.drill.environment import DrillEnvironment
from capdrill.surfaces.kit.session import Driver, Grant, Listing, McpServer, Refusal

# How long an idle agent gets to write a finished turn to disk.
STORE_SECONDS = 3


class Agent:
    def __init__(self, world: DrillEnvironment, driver: Driver) -> None:
        self.world, self.driver = world, driver
        self.last_reply: str | None = None
        world.drivers.append(driver)

    @property
    def crashed(self) -> bool:
        return self.driver.stays_alive and all(process.ended for process in self.driver.processes)

    @property
    def stays_alive(self) -> bool:
        """False where each turn has a process of its own."""
        return self.driver.stays_alive

    @property
    def ways(self) -> tuple[str, ...]:
        """The surface's own ways to reopen a session, in the words of the `resume` row."""
        return self.driver.ways

    @property
    def stderr(self) -> str:
        """The end of what its latest process wrote there."""
        return self.driver.processes[-1].stderr if self.driver.processes else ""

    def stray_output(self) -> list[tuple[int, str]] | None:
        """The events and lines of stdout that break the protocol; None where there is none."""
        return self.driver.stray_output()

    def allowing(self, always: bool = False) -> "Agent":
        """From now on the client grants permissions. Until now it denied them all."""
        self.driver.allowing, self.driver.always = True, always
        return self

    def denying(self) -> None:
        self.driver.allowing = self.driver.always = False

    def leaving_questions_open(self) -> None:
        self.driver.answering = False

    @property
    def grants(self) -> Sequence[Grant]:
        """The answers with which the client has allowed something."""
        return self.driver.grants

    def passing(self, server: McpServer) -> "Agent":
        """The client passes this server to each session that it opens from now on."""
        self.driver.mcp_servers.append(server)
        return self

    def streaming(self) -> "Agent":
        """The client asks for every event in the sessions that it opens from now on."""
        self.driver.streaming = True
        return self

    @property
    def mcp_transports(self) -> Sequence[str]:
        """Those by which the client has a means to pass a server."""
        return self.driver.mcp_transports

    @property
    def embeds_files(self) -> bool:
        return self.driver.embeds_files

    @property
    def longest_prompt(self) -> float:
        """In bytes. A command line has a limit."""
        return self.driver.longest_prompt

    def sessions(self) -> Listing:
        return self.driver.sessions()

    def new_session(self, cwd: Path | None = None) -> Conversation:
        try:
            return Conversation(self, self.driver.new_session(cwd or self.world.workspace))
        except Inconclusive as error:
            kind = Refusal if isinstance(error, Refusal) else Inconclusive
            raise kind(with_advice(str(error), self.driver.context.installed)) from None

    def reopen(
        self, session_id: str, way: str | None = None, cwd: Path | None = None
    ) -> Conversation:
        """By one way, or by the first that the agent does not refuse."""
        self.world.note_break()
        tried = []
        for each in [way] if way else self.driver.ways:
            session = self.driver.reopen(session_id, each, cwd or self.world.workspace)
            tried.append(Conversation(self, session))
            if not tried[-1].refused:
                return tried[-1]
        return next((each for each in tried if not each.unsupported), tried[0])

    def fork(self, session_id: str) -> Conversation:
        return Conversation(self, self.driver.fork(session_id, self.world.workspace))

    def latest(self, cwd: Path) -> Conversation:
        return Conversation(self, self.driver.latest(cwd))

    def with_id(self, session_id: str) -> Conversation:
        return Conversation(self, self.driver.with_id(session_id, self.world.workspace))

    def wait_until_stored(self) -> None:
        """Some agents store a turn a moment after it ends. Wait until it is on disk."""
        reply, self.last_reply = self.last_reply, None
        if reply and any(not process.ended for process in self.driver.processes):
            self.world.wait(lambda: self.world.on_disk(reply), STORE_SECONDS)
            self.world.pause(MOMENT / 3)

    def hang_up(self) -> bool:
        """Close its input, and send no signal. True if it then ends."""
        self.wait_until_stored()
        if self.crashed:
            raise Inconclusive(f"it had ended by itself: {self.driver.processes[-1].last_words()}")
        for process in self.driver.processes:
            process.hang_up()
        return self.world.wait(lambda: self.crashed, self.world.patience / 2)

    def quit(self) -> list[str] | None:
        """End the agent politely. Returns the command lines that live on, where those show."""
        self.wait_until_stored()
        # A SIGTERM that came early would orphan what the agent was about to end.
        self.driver.stop(self.world.patience / 4 + self.world.lag)
        self.world.wait(lambda: not self.world.leftovers(), STORE_SECONDS)
        return self.world.leftovers() if self.world.sandbox.sees_processes else None

    def stop(self) -> None:
        """End the agent politely, and then all that it started."""
        self.wait_until_stored()
        self.driver.stop(self.world.patience / 20 + self.world.lag)
        self.world.wait(lambda: not self.world.leftovers(), MOMENT)
        self.world.sweep(self.driver)

    def kill(self) -> None:
        """SIGKILL for the agent and all that it started, as when its machine dies."""
        alive = [process for process in self.driver.processes if not process.ended]
        for process in alive:
            self.world.journal.add(Kind.SIGNAL, process=process.name, signal=signal.SIGKILL.name)
        self.world.sweep(self.driver)
        self.world.wait(lambda: all(process.ended for process in alive))

    def diagnosis(self, turn: Turn) -> str:
        last_words = self.driver.processes[-1].last_words() if self.driver.processes else ""
        installed, worked = self.driver.context.installed, self.world.made_contact
        return why_it_failed(turn, self.world.model, last_words, installed, worked_before=worked)
