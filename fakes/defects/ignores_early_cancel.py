"""It starts a turn after a moment, and a cancel within that moment finds nothing to stop."""

import threading

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"interrupt.early": "ignored"}


class IgnoresEarlyCancel(FakeSession):
    def prompt(self, prompt):
        threading.Timer(0.05, super().prompt, [prompt]).start()
