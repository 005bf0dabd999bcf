"""It accepts steering, and keeps it for a later turn."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"steering": [], "steering.cancel": "lost"}
SHOWS_ON = {"acp2": SHOWS}


class SteeringQueues(FakeSession):
    def join(self, prompt, turn):
        return False
