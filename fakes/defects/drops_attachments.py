"""It keeps the text of an attached file from the model."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.headless import HeadlessAgent

SHOWS = {"resources": False}


class SendsOnlyTheUri(AcpAgent):
    def attached_text(self, resource):
        return resource.get("uri", "")


class DropsAttachments(HeadlessAgent):
    def attachments(self):
        return []
