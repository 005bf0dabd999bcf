"""It asks the model again after each reply."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"*": None}
REASON = "requests in a turn"


class Loops(FakeTurn):
    def goes_on(self, reply):
        return True
