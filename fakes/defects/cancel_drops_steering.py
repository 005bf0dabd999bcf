"""A cancel throws away the input that had joined the turn."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"steering.cancel": "lost"}


class CancelDropsSteering(FakeTurn):
    def keep_unsent_input(self):
        pass
