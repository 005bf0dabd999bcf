"""It dies as it starts."""

import os
import sys

from capdrill.fakes.engine.start import FakeProcess

SHOWS = {"*": None}
REASON = "exited with 70"


class Crashes(FakeProcess):
    def work(self):
        print("panic: index out of range", file=sys.stderr, flush=True)
        os._exit(70)
