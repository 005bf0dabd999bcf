"""It reports no tokens."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage": "none", "usage.cached": "n/a"}


class NoUsage(FakeTurn):
    def report_usage(self):
        pass
