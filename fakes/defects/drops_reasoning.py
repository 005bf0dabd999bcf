"""A resume drops the signed reasoning."""

from capdrill.fakes.engine.store import FakeStore

INCLUDES = ("signs-reasoning",)
SHOWS = {"restore.reasoning": "lost"}


class DropsReasoning(FakeStore):
    def restore(self, conversation, cwd):
        for message in conversation.messages:
            message["signature"] = ""
        return super().restore(conversation, cwd)
