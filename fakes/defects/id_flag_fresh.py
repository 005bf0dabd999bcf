"""It starts over on a chosen id that is in use."""

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {"session_id_flag": "silent_fresh"}


class IdFlagFresh(FakeStore):
    def on_id_in_use(self, conversation, cwd):
        return FakeConversation(self.fake, cwd, conversation.id)
