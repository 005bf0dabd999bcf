"""It refuses to work without a login."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.rpc import AUTH_REQUIRED, RpcError
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"*": None}
REASON = "demands a login"


class RefusesSessions(AcpAgent):
    def new_session(self, params):
        raise RpcError(AUTH_REQUIRED, "Authentication required")


class RefusesTurns(FakeTurn):
    def begin(self, content):
        raise Failure("Authentication required. Please log in.")
