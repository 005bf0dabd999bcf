"""A second prompt gets an error."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"second_prompt": "refused"}
SHOWS_ON = {"acp2": SHOWS}


class SecondPromptRefused(FakeSession):
    def on_second_prompt(self, prompt, turn):
        prompt.fail("A turn is already running")
