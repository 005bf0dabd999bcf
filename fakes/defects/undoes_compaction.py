"""A resume brings back what was compacted."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.compaction": "lost"}
SHOWS_ON = {"cli": SHOWS}


class UndoesCompaction(FakeStore):
    def restore(self, conversation, cwd):
        conversation.summary, conversation.summarised = "", 0
        return super().restore(conversation, cwd)
