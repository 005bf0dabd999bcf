"""A resume puts a placeholder in the place of each signature."""

from capdrill.fakes.engine.store import FakeStore

INCLUDES = ("signs-reasoning",)
SHOWS = {"restore.reasoning": "altered"}


class AltersReasoning(FakeStore):
    def restore(self, conversation, cwd):
        for message in conversation.messages:
            message["signature"] = message.get("signature") and "c2tpcA=="
        return super().restore(conversation, cwd)
