"""It takes 0.4 s to start, and as long before each model request."""

import time

from capdrill.fakes.engine.start import FakeProcess
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {}
HARMLESS_TO = ("interrupt", "steering", "restore.input", "sessions.parallel")


class StartsSlowly(FakeProcess):
    def work(self):
        time.sleep(0.4)
        return super().work()


class AsksSlowly(FakeTurn):
    def request(self, system, messages):
        time.sleep(0.4)
        return super().request(system, messages)
