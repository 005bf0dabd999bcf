"""It has no steering extension."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"steering": [], "steering.cancel": "lost"}


class NoSteering(AcpAgent):
    def methods(self):
        methods = super().methods()
        methods.pop("_session/steering", None)
        return methods
