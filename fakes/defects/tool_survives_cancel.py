"""It ends the turn on a cancel, and lets the command run on."""

from capdrill.fakes.engine.tools import FakeTools

SHOWS = {"interrupt.tool": "survives"}
SHOWS_ON = {"cli": SHOWS}


class ToolSurvivesCancel(FakeTools):
    def kill(self, group):
        pass
