"""It runs a command again that a kill cut off."""

from capdrill.fakes.engine.turn import FakeTurn

INCLUDES = ("leaves-call-open",)
SHOWS = {"restore.effects": "rerun"}
SHOWS_ON = {"cli": SHOWS}


class RerunsTool(FakeTurn):
    def begin(self, content):
        for call in self.conversation.open_calls():
            self.use_tool(call)
        super().begin(content)
