"""The controls that several drills share. Each raises unless it holds. The rig offers them."""

from typing import TYPE_CHECKING

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.drill.agent import Agent
from capdrill.drill.conversation import Conversation
from capdrill.drill.findings import NeverResumes, NotApplicable

if TYPE_CHECKING:
    from capdrill.drill.rig import Rig

_AGENTS_OWN = (Kind.STDERR, Kind.STDOUT, Kind.FROM_AGENT)


def restore(
    rig: "Rig", session: Conversation, turn: Turn, agent: Agent
) -> tuple[Conversation, Turn]:
    reopened = agent.reopen(session.id)
    after = reopened.attempt()
    # The prompt is enough: some agents compact away the replies when the model changes.
    if not after.knows_of(turn):
        reopened.stop()
        require_resume(rig)
        raise Inconclusive(f"the session did not come back this time {after.error}".strip())
    return reopened, after


def fork(rig: "Rig", session: Conversation, turn: Turn) -> tuple[Conversation, Turn]:
    session.agent.wait_until_stored()
    for pause in (0, 2):  # the first try may race the parent's write to disk
        rig.pause(pause)
        clone = session.agent.fork(session.id)
        after = clone.attempt()
        if after.ending is Ending.SILENT:
            raise Inconclusive(f"in the fork, {session.agent.diagnosis(after)}")
        if after.knows_of(turn):
            return clone, after
        if after.ending is Ending.UNSUPPORTED:
            break
    raise NotApplicable("it has no fork that gets the history and can be prompted")


def require_resume(rig: "Rig") -> None:
    # Before this, a command in a read-only mode may have made the same complaint.
    began = len(rig.world.journal.events)
    rig.step("Control: does a session come back after a polite exit?")
    session = rig.start().new_session()
    turn = session.ask()
    rig.pause(1)
    session.stop()
    reopened = rig.start().reopen(session.id)
    after = reopened.attempt()
    reopened.stop()
    if not after.remembers(turn):
        require_storage(rig, began)
        raise NeverResumes


def require_storage(rig: "Rig", since: int = 0) -> None:
    events = rig.world.journal.events[since:]
    said = (str(event.data) for event in events if event.kind in _AGENTS_OWN)
    if any("EROFS" in text or "Read-only file system" in text for text in said):
        raise Inconclusive(
            "the agent tried to write where the sandbox is read-only. "
            "Have it keep its sessions in ${home} or ${workspace}"
        )
    if unserved := rig.world.model.unserved:
        raise Inconclusive(f"it looked for its history at {unserved[0]}, which is not scripted")
    # Where each turn has a process of its own, a second turn is a resume already.
    if (agent := rig.start()).stays_alive:
        rig.step("Control: does a session's history show while it is open?")
        session = agent.new_session()
        first, second = session.ask(), session.ask()
        if not second.knows_of(first):
            raise Inconclusive("even within one session, no request shows an earlier turn")
    agent.stop()


def require_own(rig: "Rig", session: Conversation, word: str) -> Proof:
    rig.step("Control: is a new session sent the same?")
    fresh = session.agent.new_session().ask()
    if fresh.model_saw(word):
        raise Inconclusive("even a new session is sent the earlier conversation")
    return fresh.proof("In a new session", word, "that")
