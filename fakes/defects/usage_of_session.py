"""It reports the tokens of all turns so far."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage": "session"}


class UsageOfSession(FakeTurn):
    def report_usage(self):
        self.audience.spent(self.conversation.spent)
