"""It refuses a chosen id that is in use."""

from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {"session_id_flag": "error"}


class IdFlagRefuses(FakeStore):
    def on_id_in_use(self, conversation, cwd):
        raise Failure(f"Session ID {conversation.id} is already in use.")
