"""A second prompt is answered, and never reaches the model."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {"second_prompt": "lost"}
SHOWS_ON = {"acp2": SHOWS}


class SecondPromptLost(FakeSession):
    def on_second_prompt(self, prompt, turn):
        prompt.joined()
        self.running.append(prompt)
