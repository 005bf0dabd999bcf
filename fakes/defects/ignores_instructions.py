"""It reads no instruction file."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"instructions": []}


class IgnoresInstructions(FakeTurn):
    def instructions(self):
        return []
