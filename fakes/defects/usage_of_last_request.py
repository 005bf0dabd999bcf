"""It reports the tokens of a turn's last request."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"usage": "last_request"}


class UsageOfLastRequest(FakeTurn):
    def report_usage(self):
        self.audience.spent(self.sizes[-1] if self.sizes else 0)
