"""It sends a context that was too long once more, and only then compacts."""

from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.turn import FakeTurn

INCLUDES = ("never-compacts",)
HARMLESS_TO = ("compaction",)


class CompactsWhenRefusedTwice(FakeTurn):
    def should_retry(self, failure):
        return "length" in str(failure) or super().should_retry(failure)

    def next_reply(self):
        try:
            return super().next_reply()
        except Failure as failure:
            if self.cancelled or "length" not in str(failure):
                raise
        prompt = self.conversation.messages.pop()
        self.compact()
        self.conversation.messages.append(prompt)
        return self.ask_model()
