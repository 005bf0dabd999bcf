"""The controls that several drills share. Each raises unless it holds."""

from abc import ABC, abstractmethod

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.findings import NeverResumes, NotApplicable

_AGENTS_OWN = (Kind.STDERR, Kind.STDOUT, Kind.FROM_AGENT)


class Controls(ABC):
    """This is the part of a rig that holds its controls. They need only a way to start an agent."""

    world: DrillEnvironment

    @abstractmethod
    def start(self) -> DrilledAgent: ...

    def restore(
        self, session: DrilledSession, turn: Turn, agent: DrilledAgent | None = None
    ) -> tuple[DrilledSession, Turn]:
        """Reopen a session that must come back with `turn`, and take a plain turn in it."""
        reopened = (agent or self.start()).reopen(session.id)
        after = reopened.attempt()
        # The prompt is enough: some agents compact away the replies when the model changes.
        if not after.knows_of(turn):
            reopened.stop()
            self.require_resume()
            raise Inconclusive(f"the session did not come back this time {after.error}".strip())
        return reopened, after

    def fork(self, session: DrilledSession, turn: Turn) -> tuple[DrilledSession, Turn]:
        """Fork a session, and take a plain turn in the fork, which must have `turn`."""
        session.agent.wait_until_stored()
        for pause in (0, 2):  # the first try may race the parent's write to disk
            self.world.pause(pause)
            clone = session.agent.fork(session.id)
            after = clone.attempt()
            if after.ending is Ending.SILENT:
                raise Inconclusive(f"in the fork, {session.agent.diagnosis(after)}")
            if after.knows_of(turn):
                return clone, after
            if after.ending is Ending.UNSUPPORTED:
                break
        raise NotApplicable("it has no fork that gets the history and can be prompted")

    def require_resume(self) -> None:
        """The control for a loss: with no break but a polite exit, a session does come back."""
        # Before this, a command in a read-only mode may have made the same complaint.
        began = len(self.world.journal.events)
        self.world.step("Control: does a session come back after a polite exit?")
        session = self.start().new_session()
        turn = session.ask()
        self.world.pause(1)
        session.stop()
        reopened = self.start().reopen(session.id)
        after = reopened.attempt()
        reopened.stop()
        if not after.remembers(turn):
            self.require_storage(began)
            raise NeverResumes

    def require_storage(self, since: int = 0) -> None:
        """Another control for a loss: the agent could save, and its history shows in requests."""
        events = self.world.journal.events[since:]
        said = (str(event.data) for event in events if event.kind in _AGENTS_OWN)
        if any("EROFS" in text or "Read-only file system" in text for text in said):
            raise Inconclusive(
                "the agent tried to write where the sandbox is read-only. "
                "Have it keep its sessions in ${home} or ${workspace}"
            )
        if unserved := self.world.model.unserved:
            raise Inconclusive(f"it looked for its history at {unserved[0]}, which is not scripted")
        # Where each turn has a process of its own, a second turn is a resume already.
        if (agent := self.start()).stays_alive:
            self.world.step("Control: does a session's history show while it is open?")
            session = agent.new_session()
            first, second = session.ask(), session.ask()
            if not second.knows_of(first):
                raise Inconclusive("even within one session, no request shows an earlier turn")
        agent.stop()

    def require_no_other(self, after: Turn, own: DrilledSession | None = None) -> None:
        """The control for a loss or a fresh start: the model was sent no other session's turn."""
        others = self.world.log.answered_outside(own.session if own else None)
        if any(after.knows_of(turn) for turn in others if turn.prompt != after.prompt):
            raise Inconclusive("it resumed another conversation")

    def require_own(self, session: DrilledSession, word: str) -> Proof:
        """The control for a "kept": a new session in the same home is not sent the word."""
        self.world.step("Control: is a new session sent the same?")
        fresh = session.agent.new_session().ask()
        if fresh.model_saw(word):
            raise Inconclusive("even a new session is sent the earlier conversation")
        return fresh.proof("In a new session", word, "that")


class Resume:
    """A resume or a Fork carries a conversation elsewhere, so that one drill can try both."""

    where = "After the resume"

    def __init__(self, rig: Controls) -> None:
        self.rig = rig

    def leave(self, session: DrilledSession) -> None:
        session.stop()

    def destination(self, session: DrilledSession) -> DrilledAgent:
        """An agent in which several sessions can arrive."""
        return self.rig.start()

    def arrive(
        self, session: DrilledSession, turn: Turn, agent: DrilledAgent | None = None
    ) -> tuple[DrilledSession, Turn]:
        return self.rig.restore(session, turn, agent)


class Fork(Resume):
    where = "In the fork"

    def leave(self, session: DrilledSession) -> None:
        session.agent.wait_until_stored()

    def destination(self, session: DrilledSession) -> DrilledAgent:
        return session.agent

    def arrive(
        self, session: DrilledSession, turn: Turn, agent: DrilledAgent | None = None
    ) -> tuple[DrilledSession, Turn]:
        return self.rig.fork(session, turn)
