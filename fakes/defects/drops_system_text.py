"""It accepts text for the system prompt, and drops it."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"system_prompt": []}


class DropsSystemText(AcpAgent):
    def take_system_text(self, conversation, params):
        pass
