"""It follows each turn with a side request that looks just like a turn's."""

from capdrill.fakes.engine.conversation import user
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {}
HARMLESS_TO = ("resume", "restore.input", "interrupt", "usage")
SHOWS_ON = {"cli": SHOWS}


class SuggestsNextPrompt(FakeTurn):
    def end(self):
        super().end()
        if not self.cancelled:
            question = user("Suggest what the user might type next.")
            self.ask_aside(self.system_prompt(), [*self.conversation.context(), question])
