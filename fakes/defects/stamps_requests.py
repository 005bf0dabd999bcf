"""Its system prompt has the time of each request."""

import time

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"cache.prefix": []}


class StampsRequests(FakeTurn):
    def system_prompt(self):
        return f"{super().system_prompt()}\nThe time is {time.time()}."
