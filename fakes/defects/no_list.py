"""It has no session/list."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp",)
SHOWS = {"sessions.list": "none"}


class NoList(AcpAgent):
    def methods(self):
        methods = super().methods()
        methods.pop("session/list", None)
        return methods
