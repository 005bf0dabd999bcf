"""A fork has the default model."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"fork.model": "reset"}


class ForkResetsModel(FakeStore):
    def fork(self, parent):
        clone = super().fork(parent)
        clone.model = self.fake.default_model()
        return clone
