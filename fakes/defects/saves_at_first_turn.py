"""It stores a session only once that has had a turn."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"resume.empty": "error"}


class SavesAtFirstTurn(AcpAgent):
    def keeps_empty_sessions(self):
        return False
