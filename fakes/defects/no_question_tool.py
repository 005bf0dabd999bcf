"""It gives the model no tool to ask the user a question."""

from capdrill.fakes.engine.tools import FakeTools

SURFACES = ("acp", "acp2")
SHOWS = {"questions": "none"}


class NoQuestionTool(FakeTools):
    def declared(self):
        return [tool for tool in super().declared() if tool["function"]["name"] != "ask_user"]
