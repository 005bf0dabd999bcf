"""It reports no tokens."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage": "none"}


class NoUsage(FakeTurn):
    def report_usage(self):
        pass
