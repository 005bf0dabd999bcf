"""A session that comes back after another has had a turn starts afresh, without a word."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"sessions.routing": False}

# The sessions of this process that have had a turn, the latest last.
SERVED = []


class ForgetsAfterASwitch(FakeTurn):
    def begin(self, content):
        conversation = self.conversation
        # Only where two sessions alternate, so that one with a subagent or a fork is spared.
        if SERVED[-3:-1] and SERVED[-3:] == [SERVED[-1], conversation.id, SERVED[-1]]:
            conversation.messages.clear()
        SERVED.append(conversation.id)
        super().begin(content)
