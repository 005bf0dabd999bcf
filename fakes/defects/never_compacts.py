"""It lets the context grow."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"compaction": "none", "restore.compaction": "n/a"}


class NeverCompacts(FakeTurn):
    def needs_compaction(self):
        return False
