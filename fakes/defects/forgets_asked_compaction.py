"""A resume undoes a compaction that the user asked for, and keeps its own."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"restore.compaction": "lost"}


class ForgetsAskedCompaction(FakeTurn):
    # Of the conversations in this process.
    asked_in = frozenset()

    def compact_on_request(self):
        super().compact_on_request()
        ForgetsAskedCompaction.asked_in |= {self.conversation.id}
        self.conversation.was_asked = True

    def begin(self, content):
        conversation = self.conversation
        if vars(conversation).get("was_asked") and conversation.id not in self.asked_in:
            conversation.summary, conversation.summarised = "", 0
        super().begin(content)
