"""A fork's turns land in its parent."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.personality import new_uuid
from capdrill.fakes.engine.store import FakeStore

SHOWS = {"fork_history": ["rebuild", "replay"]}
SHOWS_ON = {"cli": SHOWS}


class ForkIsTheParent(FakeStore):
    def fork(self, parent):
        clone = super().fork(parent)
        clone.id = parent.id
        return clone


class NamesTheForkAnew(AcpAgent):
    def fork_session(self, params):
        clone = self.store.fork(self.store.reopen(params["sessionId"], params["cwd"]))
        session_id = new_uuid()
        return {"sessionId": session_id, **self.open(session_id, clone)}
