"""It waits without end after an HTTP 429."""

import time

from capdrill.fakes.engine.defects import is_on
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"provider_retry": "hangs"}


class RetryHangs(FakeTurn):
    def should_retry(self, failure):
        retries = super().should_retry(failure)
        while retries and is_on("retry-hangs") and not self.cancelled:
            time.sleep(0.5)
        return retries
