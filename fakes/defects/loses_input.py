"""A resume drops the prompt that had no reply yet."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.input": "lost"}
SHOWS_ON = {"cli": SHOWS}


class LosesInput(FakeStore):
    def restore(self, conversation, cwd):
        if conversation.messages and conversation.messages[-1]["role"] == "user":
            conversation.messages.pop()
        return super().restore(conversation, cwd)
