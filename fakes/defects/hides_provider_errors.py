"""It ends the turn as usual when the provider fails."""

from contextlib import suppress

from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"provider_error": "hidden"}
SHOWS_ON = {"acp2": SHOWS, "cli": SHOWS | {"provider_error.exit": "zero"}}


class HidesProviderErrors(FakeTurn):
    def run(self, content):
        with suppress(Failure):
            super().run(content)
