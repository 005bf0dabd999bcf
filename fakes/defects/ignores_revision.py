"""It does not tell the model that the revision changed."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"restore.workspace": "not_told"}


class IgnoresRevision(FakeTurn):
    def note_revision(self):
        pass
