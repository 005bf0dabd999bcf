"""It reads an attached file from disk, and drops the text that came with it."""

from pathlib import Path

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"resources": False}


class AttachesFromDisk(AcpAgent):
    def attached_text(self, resource):
        return Path(resource["uri"].removeprefix("file://")).read_text()
