"""It leaves cached tokens out of its figures."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage.cached": "missing"}


class CachedMissing(FakeTurn):
    def report_usage(self):
        self.audience.spent(sum(self.sizes) - self.cached)
