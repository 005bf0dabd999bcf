"""It cannot read what another version stored."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.upgrade": "lost"}


class UpgradeLosesSessions(FakeStore):
    def can_read(self, record):
        return record["version"] == self.fake.version and super().can_read(record)
