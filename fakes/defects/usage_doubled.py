"""It counts each token twice."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage": "wrong", "usage.cached": "n/a"}


class UsageDoubled(FakeTurn):
    def report_usage(self):
        self.audience.spent(2 * sum(self.sizes))
