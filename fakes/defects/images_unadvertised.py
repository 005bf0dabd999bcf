"""It delivers images, and does not say so."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {}
HARMLESS_TO = ("images",)


class ImagesUnadvertised(AcpAgent):
    def advertised(self):
        return super().advertised() - {"image"}
