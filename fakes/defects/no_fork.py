"""It has no session/fork."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"fork_history": ["rebuild", "replay"], "fork.*": "n/a"}


class NoFork(AcpAgent):
    def methods(self):
        methods = super().methods()
        methods.pop("session/fork", None)
        return methods
