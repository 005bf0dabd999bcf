"""It gives up at an HTTP 429."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"provider_retry": "failed"}


class NeverRetries(FakeTurn):
    def should_retry(self, failure):
        return False
