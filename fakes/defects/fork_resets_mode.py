"""A fork is in the default mode."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"fork.mode": "reset"}
SHOWS_ON = {"cli": SHOWS}


class ForkResetsMode(FakeStore):
    def fork(self, parent):
        clone = super().fork(parent)
        clone.mode = self.fake.default_mode()
        return clone
