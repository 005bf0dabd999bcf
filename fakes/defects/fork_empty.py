"""A fork has no history."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"fork_history": ["rebuild", "replay"], "fork.*": "n/a"}


class ForkEmpty(FakeStore):
    def fork(self, parent):
        clone = super().fork(parent)
        clone.messages, clone.summary, clone.summarised = [], "", 0
        return clone
