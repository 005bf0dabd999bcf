"""It does not know its conversations in a copy of the home."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"fork_history": ["fork", "replay"]}


class BoundToHome(FakeStore):
    def can_read(self, record):
        return record["folder"] == str(self.fake.folder) and super().can_read(record)
