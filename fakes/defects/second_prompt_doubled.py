"""A second prompt joins the turn, and gets its own as well."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"second_prompt": "doubled"}
SHOWS_ON = {"acp2": SHOWS}


class SecondPromptDoubled(FakeSession):
    def on_second_prompt(self, prompt, turn):
        turn.join(prompt.content)
        super().on_second_prompt(prompt, turn)
