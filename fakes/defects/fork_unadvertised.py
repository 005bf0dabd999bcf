"""It forks, and does not say so."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {}
HARMLESS_TO = ("fork_history",)


class ForkUnadvertised(AcpAgent):
    def advertised(self):
        return super().advertised() - {"session/fork"}
