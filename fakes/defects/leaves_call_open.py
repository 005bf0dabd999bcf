"""It sends the model a cut-off call without a result."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.effects": "broken", "restore.approval": "broken"}


class LeavesCallOpen(FakeStore):
    def close_open_calls(self, conversation):
        pass
