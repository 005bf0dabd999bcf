"""It does nothing and exits 0 when asked for a conversation that it does not have."""

import sys

from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {
    "resume.unknown_id": "silent_nothing",
    "resume.foreign_id": "silent_nothing",
    "resume.lost_store": "silent_nothing",
}


class WrongIdNothing(FakeStore):
    def on_unknown_id(self, identifier, cwd):
        sys.exit(0)
