"""In the mode that asks for nothing, it asks no hook either."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"hooks.deny": False}


class FullModeSkipsHooks(FakeTurn):
    def authorise(self, use):
        if self.conversation.mode != "full":
            super().authorise(use)
