"""It calls a cancelled turn an ordinary end."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"interrupt": False, "interrupt.ending": "mislabelled"}
SHOWS_ON = {"acp2": SHOWS, "cli": {"interrupt.ending": "mislabelled"}}


class CancelEndsNormally(FakeTurn):
    def stop_reason(self):
        return "end_turn"
