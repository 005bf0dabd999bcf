"""It writes to stdout without end."""

import sys

from capdrill.fakes.engine.defects import is_on
from capdrill.fakes.engine.start import FakeProcess

SHOWS = {"*": None}
REASON = "flooded"


class Floods(FakeProcess):
    def work(self):
        while is_on("floods"):
            sys.stdout.write(("flood " * 200 + "\n") * 50)
        return super().work()
