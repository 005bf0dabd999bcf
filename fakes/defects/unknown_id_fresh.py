"""It takes an unused UUID for a new conversation."""

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.personality import UUID
from capdrill.fakes.engine.store import FakeStore

SHOWS = {"resume.unknown_id": "silent_fresh", "resume.lost_store": "silent_fresh"}


class UnknownIdFresh(FakeStore):
    def on_unknown_id(self, identifier, cwd):
        if UUID.fullmatch(identifier):
            return FakeConversation(self.fake, cwd)
        return super().on_unknown_id(identifier, cwd)
