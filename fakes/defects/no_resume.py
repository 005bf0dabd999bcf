"""It has no session/resume."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp",)
SHOWS = {"resume": ["load", "native"]}


class NoResume(AcpAgent):
    def methods(self):
        methods = super().methods()
        methods.pop("session/resume", None)
        return methods
