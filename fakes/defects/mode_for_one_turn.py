"""Only the first turn of a conversation has the mode that its flag names."""

from capdrill.fakes.engine.invocation import Invocation

SURFACES = ("cli",)
SHOWS_ON = {"cli": {"restore.mode": "reset", "fork.mode": "reset"}}


class ModeForOneTurn(Invocation):
    def mode_for(self, conversation):
        return "ask" if conversation.messages else super().mode_for(conversation)
