"""It takes an id that is no UUID for a new conversation."""

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.personality import UUID
from capdrill.fakes.engine.store import FakeStore

SHOWS = {"resume.foreign_id": "silent_fresh"}


class ForeignIdFresh(FakeStore):
    def on_unknown_id(self, identifier, cwd):
        if not UUID.fullmatch(identifier):
            return FakeConversation(self.fake, cwd)
        return super().on_unknown_id(identifier, cwd)
