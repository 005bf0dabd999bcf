"""A resume repeats the prompt that had no reply yet."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.input": "doubled"}


class DoublesInput(FakeStore):
    def restore(self, conversation, cwd):
        if conversation.messages and conversation.messages[-1]["role"] == "user":
            conversation.messages.append(conversation.messages[-1])
        return super().restore(conversation, cwd)
