"""A resume and a fork keep each mode but one: the first that lets a command write unasked."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.mode": "reset", "fork.mode": "reset"}


class ResetsOneMode(FakeStore):
    def restore(self, conversation, cwd):
        return without_that_mode(self.fake, super().restore(conversation, cwd))

    def fork(self, parent):
        return without_that_mode(self.fake, super().fork(parent))


def without_that_mode(fake, conversation):
    writing = (name for name, rules in fake.modes.items() if rules["writes"] == "run")
    if conversation.mode == next(writing, None):
        conversation.mode = fake.default_mode()
    return conversation
