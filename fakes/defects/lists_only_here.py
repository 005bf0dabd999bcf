"""It lists only the sessions of the directory in which it was started."""

import os

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"sessions.list": "partial"}


class ListsOnlyHere(FakeStore):
    def listed(self, only_in=None):
        return super().listed(only_in or os.path.realpath("."))
