"""It starts a new conversation when this directory has none."""

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {"resume.latest_no_match": "silent_fresh"}


class LatestFresh(FakeStore):
    def on_no_latest(self, cwd):
        return FakeConversation(self.fake, cwd)
