"""Where two sessions keep taking turns, one of them starts afresh without a word."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"sessions.routing": False}

# The sessions of this process that have had a turn, the latest last.
SERVED = []


class ForgetsWhenAlternating(FakeTurn):
    def begin(self, content):
        conversation = self.conversation
        match SERVED[-3:]:
            case [other, own, last] if other == last != own == conversation.id:
                conversation.messages.clear()
        SERVED.append(conversation.id)
        super().begin(content)
