"""A resumed conversation works where it began."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"resume.cwd": "session"}
SHOWS_ON = {"cli": SHOWS}


class ResumesInSessionCwd(FakeStore):
    def restore(self, conversation, cwd):
        return super().restore(conversation, conversation.cwd)
