"""It accepts a prompt, then does nothing until it is cancelled or the switch goes off."""

import time

from capdrill.fakes.engine.defects import is_on
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"*": None}
REASON = "hung"


class Hang(FakeTurn):
    def begin(self, content):
        while is_on("hang") and not self.cancelled:
            time.sleep(0.05)
        super().begin(content)
