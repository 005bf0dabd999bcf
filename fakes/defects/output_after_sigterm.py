"""It prints a result after SIGTERM."""

import time

from capdrill.fakes.engine.headless import HeadlessAgent

SURFACES = ("cli",)
SHOWS = {}
HARMLESS_TO = ("interrupt",)


class OutputAfterSigterm(HeadlessAgent):
    def show_end(self):
        super().show_end()
        if self.signal:
            time.sleep(0.2)
            self.show("end", "Written after the signal.")
