"""A second prompt cancels the first."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"second_prompt": "replaces"}
SHOWS_ON = {"acp2": SHOWS}


class SecondPromptReplaces(FakeSession):
    def on_second_prompt(self, prompt, turn):
        turn.cancel()
        super().on_second_prompt(prompt, turn)
