"""A resume goes back to the default model."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.model": "reset", "fork.model": "reset"}
SHOWS_ON = {"cli": SHOWS}


class ResetsModel(FakeStore):
    def restore(self, conversation, cwd):
        conversation.model = self.fake.default_model()
        return super().restore(conversation, cwd)
