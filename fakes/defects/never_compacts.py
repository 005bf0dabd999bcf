"""It lets the context grow, unless the user asks for a compaction."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"compaction": "none"}


class NeverCompacts(FakeTurn):
    def needs_compaction(self):
        return False
