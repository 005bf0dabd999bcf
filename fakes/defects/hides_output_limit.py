"""It takes a reply that was cut off for a whole one."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"output_limit": "hidden"}
SHOWS_ON = {"cli": SHOWS}


class HidesOutputLimit(FakeTurn):
    def on_output_limit(self):
        pass
