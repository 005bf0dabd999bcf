"""It sends an image's uri in place of its bytes."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.conversation import text_part

SURFACES = ("acp", "acp2")
SHOWS = {"images.with_uri": False}


class ImageUriOnly(AcpAgent):
    def read_block(self, block):
        if block["type"] == "image" and block.get("uri"):
            return text_part(block["uri"])
        return super().read_block(block)
