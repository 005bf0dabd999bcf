"""Every turn ends in a provider's error."""

from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"*": None}
REASON = "the provider failed"


class TurnFails(FakeTurn):
    def begin(self, content):
        raise Failure("API error 500: the provider failed")
