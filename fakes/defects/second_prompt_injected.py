"""A second prompt joins the running turn."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"second_prompt": "injected", "steering": ["extension", "prompt"]}
SHOWS_ON = {"acp2": SHOWS}


class SecondPromptInjected(FakeSession):
    def on_second_prompt(self, prompt, turn):
        self.steer(prompt)
