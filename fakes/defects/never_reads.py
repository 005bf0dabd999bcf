"""It never reads its input."""

import time

from capdrill.fakes.engine.defects import is_on
from capdrill.fakes.engine.start import FakeProcess

SHOWS = {"*": None}
REASON = "initialize got no answer"


class NeverReads(FakeProcess):
    def work(self):
        while is_on("never-reads"):
            time.sleep(1)
        return super().work()
