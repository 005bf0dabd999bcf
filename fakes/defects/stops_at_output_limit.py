"""It ends the turn at a reply that was cut off, and says why."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"output_limit": "reported"}


class StopsAtOutputLimit(FakeTurn):
    was_cut_off = False

    def on_output_limit(self):
        self.was_cut_off = True

    def stop_reason(self):
        return "max_tokens" if self.was_cut_off else super().stop_reason()
