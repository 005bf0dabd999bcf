"""It sends a failed model request once more."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {}
HARMLESS_TO = ("provider_error", "provider_retry", "compaction")


class Retries(FakeTurn):
    def should_retry(self, failure):
        return True
