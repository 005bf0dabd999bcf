"""It does not see the turns that another process adds."""

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"restore.authority": "diverges"}
SHOWS_ON = {"cli": SHOWS}


class SecondClientDiverges(FakeStore):
    def caught_up(self, conversation):
        return conversation

    def add_concurrent_turns(self, conversation):
        pass
