"""It has no session/load."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp",)
SHOWS = {"resume": ["native", "resume"]}


class NoLoad(AcpAgent):
    def methods(self):
        methods = super().methods()
        methods.pop("session/load", None)
        return methods
