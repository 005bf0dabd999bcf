"""It reports cached tokens apart from the other input tokens."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"usage.cached": "apart"}


class CachedApart(FakeTurn):
    def report_usage(self):
        self.audience.spent(sum(self.sizes) - self.cached)
        self.audience.spent_apart(self.cached)
