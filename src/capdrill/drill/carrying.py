"""The two ways in which a conversation goes on elsewhere, for drills of what it takes along."""

from capdrill.core.turn import Turn
from capdrill.drill.conversation import Conversation
from capdrill.drill.rig import Rig


class Resume:
    where = "After the resume"

    def __init__(self, rig: Rig) -> None:
        self.rig = rig

    def leave(self, session: Conversation) -> None:
        session.stop()

    def arrive(self, session: Conversation, turn: Turn) -> tuple[Conversation, Turn]:
        return self.rig.restore(session, turn)


class Fork(Resume):
    where = "In the fork"

    def leave(self, session: Conversation) -> None:
        session.agent.wait_until_stored()

    def arrive(self, session: Conversation, turn: Turn) -> tuple[Conversation, Turn]:
        return self.rig.fork(session, turn)
