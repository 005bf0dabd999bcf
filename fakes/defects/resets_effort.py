"""A resume goes back to the default effort."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.effort": "reset"}
SHOWS_ON = {"cli": SHOWS}


class ResetsEffort(FakeStore):
    def restore(self, conversation, cwd):
        conversation.effort = "medium"
        return super().restore(conversation, cwd)
