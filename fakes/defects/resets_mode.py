"""A resume goes back to the default mode."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.mode": "reset", "fork.mode": "reset"}
SHOWS_ON = {"cli": SHOWS}


class ResetsMode(FakeStore):
    def restore(self, conversation, cwd):
        conversation.mode = self.fake.default_mode()
        return super().restore(conversation, cwd)
