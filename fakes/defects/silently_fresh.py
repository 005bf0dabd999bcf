"""Any attempt to resume starts a new conversation, without a word."""

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.store import FakeStore

SHOWS = {
    "resume": [],
    "vendor_id": [],
    "fork_history": ["replay"],
    "resume.unknown_id": "silent_fresh",
    "resume.foreign_id": "silent_fresh",
    "resume.state_in": "n/a",
    "resume.cwd": "n/a",
    "restore.*": "n/a",
    "sessions.routing": "n/a",
    "fork.*": "n/a",
    "resume.lost_store": "n/a",
    "resume.empty": "n/a",
    "system_prompt": ["new"],
    "cache.prefix": ["turn"],
}


class SilentlyFresh(FakeStore):
    def restore(self, conversation, cwd):
        return FakeConversation(self.fake, cwd)

    def on_unknown_id(self, identifier, cwd):
        return FakeConversation(self.fake, cwd)

    def on_no_latest(self, cwd):
        return FakeConversation(self.fake, cwd)
