"""It advertises no modes."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {
    "auto_run*": lambda modes: {"default": modes["ask"]},
    "initial_mode": "default",
    "restore.mode": "n/a",
    "fork.mode": "n/a",
}


class NoModes(AcpAgent):
    def settings(self, conversation):
        options = super().settings(conversation)["configOptions"]
        return {"configOptions": [option for option in options if option["category"] != "mode"]}
