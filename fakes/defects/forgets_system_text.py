"""A resume drops the text that the client appended to the system prompt."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"system_prompt": ["changed_on_resume", "new"]}


class ForgetsSystemText(FakeStore):
    def restore(self, conversation, cwd):
        conversation.system_text = ""
        return super().restore(conversation, cwd)
