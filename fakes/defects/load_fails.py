"""It advertises session/load, which always fails."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.personality import Failure

SURFACES = ("acp",)
SHOWS = {"resume": ["native", "resume"]}


class LoadFails(AcpAgent):
    def load_session(self, params):
        raise Failure("Session logging is disabled")
