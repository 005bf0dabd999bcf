"""A conversation stays in the mode in which it began."""

from capdrill.fakes.engine.invocation import Invocation

SURFACES = ("cli",)
SHOWS = {}
HARMLESS_TO = ("restore.mode", "fork.mode")


class ResumeIgnoresModeFlag(Invocation):
    def mode_for(self, conversation):
        return conversation.mode if conversation.messages else super().mode_for(conversation)
