"""A started agent and its sessions, as a drill uses them.

Prompts with nonces go in, and frozen Turns come out. Each step enters the drill's logbook.
"""

import re
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from capdrill.core.errors import Inconclusive
from capdrill.core.history import NONCE, Kind
from capdrill.core.jsondata import leaves
from capdrill.core.turn import Ending, Turn
from capdrill.drill.diagnosis import why_it_failed, with_advice
from capdrill.drill.environment import MOMENT, DrillEnvironment
from capdrill.drill.logbook import FinishedTurn
from capdrill.drill.running_turn import RunningTurn, has_crashed
from capdrill.model.script import Step
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Driver,
    Grant,
    Image,
    Listing,
    McpServer,
    Refusal,
    RefusedSession,
    Session,
    SwitchRefused,
)

# How long an idle agent gets to write a finished turn to disk.
STORE_SECONDS = 3

_LISTED = re.compile(r"(commands|skills)(\.name)?$", re.IGNORECASE)


class DrilledAgent:
    def __init__(self, world: DrillEnvironment, driver: Driver) -> None:
        self.world, self.driver = world, driver
        self._stored: FinishedTurn | None = None
        world.log.add_agent(driver)

    @property
    def crashed(self) -> bool:
        return has_crashed(self.driver)

    @property
    def stays_alive(self) -> bool:
        """Whether one process of the agent serves all turns."""
        return self.driver.agent_stays_alive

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

    def allowing(self, always: bool = False) -> "DrilledAgent":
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

    def passing(self, server: McpServer) -> "DrilledAgent":
        """The client passes this server to each session that it opens from now on."""
        self.driver.mcp_servers.append(server)
        return self

    def appending(self, text: str) -> "DrilledAgent":
        """The client appends this to the system prompt of each session that it opens."""
        self.driver.system_text = text
        return self

    @property
    def commands(self) -> list[str]:
        """The names in the lists of commands and skills that the client has been given."""
        told = (leaf for _, message in self.driver.messages() for leaf in leaves(message))
        return [name for path, name in told if _LISTED.search(".".join(path)) and type(name) is str]

    def streaming(self) -> "DrilledAgent":
        """The client asks for every event in the sessions that it opens from now on."""
        self.driver.streaming = True
        return self

    @property
    def mcp_transports(self) -> Sequence[str]:
        """The transports by which the client has a means to pass a server."""
        return self.driver.mcp_transports

    @property
    def embeds_files(self) -> bool:
        return self.driver.embeds_files

    @property
    def longest_prompt(self) -> float:
        """The longest prompt that can be sent, in bytes. A command line has a limit."""
        return self.driver.longest_prompt

    def sessions(self) -> Listing:
        return self.driver.sessions()

    def new_session(self, cwd: Path | None = None) -> "DrilledSession":
        try:
            return DrilledSession(self, self.driver.new_session(cwd or self.world.workspace))
        except Inconclusive as error:
            kind = Refusal if isinstance(error, Refusal) else Inconclusive
            raise kind(with_advice(str(error), self.driver.context.installed)) from None

    def reopen(
        self, session_id: str, way: str | None = None, cwd: Path | None = None
    ) -> "DrilledSession":
        """The session is reopened by one way, or by the first that the agent does not refuse."""
        self.world.note_break()
        tried = []
        for each in [way] if way else self.driver.ways:
            session = self.driver.reopen(session_id, each, cwd or self.world.workspace)
            tried.append(DrilledSession(self, session))
            if not tried[-1].refused:
                return tried[-1]
        return next((each for each in tried if not each.unsupported), tried[0])

    def fork(self, session_id: str) -> "DrilledSession":
        return DrilledSession(self, self.driver.fork(session_id, self.world.workspace))

    def latest(self, cwd: Path) -> "DrilledSession":
        return DrilledSession(self, self.driver.latest(cwd))

    def with_id(self, session_id: str) -> "DrilledSession":
        return DrilledSession(self, self.driver.with_id(session_id, self.world.workspace))

    def wait_until_stored(self) -> None:
        """Some agents store a turn a moment after it ends. Wait until it is on disk."""
        last = self.world.log.last_answered(self.driver)
        if last is None or last is self._stored:
            return
        self._stored, reply = last, last.turn.reply
        if any(not process.ended for process in self.driver.processes):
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
        self.driver.stop(self.world.patience / 4 + self.world.log.lag)
        self.world.wait(lambda: not self.world.leftovers(), STORE_SECONDS)
        return self.world.leftovers() if self.world.sandbox.sees_processes else None

    def stop(self) -> None:
        """End the agent politely, and then all that it started."""
        self.wait_until_stored()
        self.driver.stop(self.world.patience / 20 + self.world.log.lag)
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
        return why_it_failed(turn, self.driver, self.world)


class DrilledSession:
    def __init__(self, agent: DrilledAgent, session: Session) -> None:
        self.agent, self.session = agent, session
        agent.world.log.add_session(session)

    @property
    def id(self) -> str:
        if self.session.id is None:
            raise Inconclusive("the agent did not say its session's id; check `session_id:`")
        return self.session.id

    @property
    def has_id(self) -> bool:
        return self.session.id is not None

    @property
    def exposed_ids(self) -> Mapping[str, Sequence[str]]:
        """The ids that the agent showed the client, by the place where it showed them."""
        return self.session.exposed

    @property
    def mode(self) -> str:
        return self.session.mode

    @property
    def modes(self) -> Sequence[str]:
        return self.session.modes

    @property
    def doubt_about_modes(self) -> str:
        return self.session.doubt_about_modes

    @property
    def other_models(self) -> Sequence[str]:
        return self.session.other_models

    @property
    def model(self) -> str:
        """The model that the agent said the session begins with, if it did."""
        return self.session.model

    @property
    def told_model(self) -> str:
        """The model that the agent has named last, if it has."""
        return self.session.told_model

    @property
    def efforts(self) -> Sequence[str]:
        return self.session.efforts

    def name_of(self, model: str) -> str:
        return self.session.name_of(model)

    @property
    def refused(self) -> bool:
        return isinstance(self.session, RefusedSession)

    @property
    def unsupported(self) -> bool:
        session = self.session
        return isinstance(session, RefusedSession) and session.refusal.ending is Ending.UNSUPPORTED

    def ask(self, *steps: Step, text: str = "", image: Image | None = None) -> Turn:
        """A turn that has to work. If it does not, the drill cannot tell."""
        world, driver = self.agent.world, self.agent.driver
        idle_before = world.journal.idle
        # The first turn that works also vouches for what came with the start.
        unread_before = len(driver.unread) if world.log.made_contact else 0
        turn = self.attempt(*steps, text=text, image=image)
        if not steps:
            # A CLI's turn includes its start and its exit, which say nothing about its reactions.
            idle = world.journal.idle - idle_before if driver.stays_alive else 0.0
            unread = driver.unread[unread_before:] if turn.worked and not image else []
            world.log.add_plain_turn(idle, (kind for kind, _ in unread))
        if not turn.worked:
            raise Inconclusive(self.agent.diagnosis(turn))
        return turn

    def attempt(self, *steps: Step, text: str = "", image: Image | None = None) -> Turn:
        """A turn that the agent may refuse."""
        return self.begin(*steps, text=text, image=image).finish()

    def begin(self, *steps: Step, text: str = "", image: Image | None = None) -> RunningTurn:
        if steps and not self.refused:
            self.calibrate()

        def send(prompt: str) -> Delivery:
            self.agent.world.note_workspace()
            return self.session.send(text + prompt, image)

        return self._begin(steps, send)

    def repeat(self, earlier: Turn) -> Turn:
        """A plain turn with the very prompt of an earlier one, which the agent may refuse."""
        running = self._begin((), lambda new: self.session.send(NONCE.sub(earlier.prompt, new)))
        running.prompt = earlier.prompt
        return running.finish()

    def attach(self, path: Path, text: str) -> Turn:
        """A turn with a text file attached, which the agent may refuse."""
        file = Attachment(PurePosixPath(self.agent.world.sandbox.inside(path)), text)
        return self._begin((), lambda prompt: self.session.send_file(prompt, file)).finish()

    def invoke(self, command: str) -> Turn:
        """A turn that begins with a command such as /review, which the agent may refuse."""
        return self._begin((), lambda prompt: self.session.invoke(command, prompt)).finish()

    def compact(self) -> bool:
        """Asks for a compaction and waits for its end. False if the agent offers no way to ask."""
        listed = [name for name in self.agent.commands if name in ("compact", "compress")]
        delivery = self.session.compact() or (listed and self.session.send(f"/{listed[0]}"))
        if not delivery:
            return False
        self.agent.world.wait(lambda: delivery.ending)
        return delivery.ending is not Ending.UNSUPPORTED

    def steer(self, *steps: Step) -> RunningTurn:
        return self._begin(steps, self.session.steer)

    def calibrate(self) -> None:
        """A plain turn is the control, and teaches the script what a turn's request looks like."""
        if not self.agent.world.script.knows_turns:
            self.ask()

    def cancel(self) -> None:
        self.session.cancel()

    def set_mode(self, mode: str) -> None:
        self.session.set_mode(mode)

    def each_mode(self) -> Iterator[str]:
        """Switches to each mode that it accepts, from the present one on."""
        self.calibrate()
        for mode in dict.fromkeys([self.mode, *self.modes]):
            try:
                self.set_mode(mode)
            except SwitchRefused:
                continue
            yield mode

    def set_model(self, model: str) -> None:
        self.session.set_model(model)

    def set_effort(self, level: str) -> None:
        self.session.set_effort(level)

    def start_planning(self) -> bool:
        return self.session.start_planning()

    def stop(self) -> None:
        self.agent.stop()

    def kill(self) -> None:
        self.agent.kill()

    def _begin(self, steps: Sequence[Step], send: Callable[[str], Delivery]) -> RunningTurn:
        return RunningTurn(self.agent.world, self.agent.driver, self.session, steps, send)
