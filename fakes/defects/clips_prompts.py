"""It sends the model only the end of a long prompt."""

from capdrill.fakes.engine.conversation import images_in, text_of, text_part
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"fork_history": ["fork", "rebuild"], "prompt.intact": [], "resources": False}


class ClipsPrompts(FakeTurn):
    def for_model(self, content):
        return super().for_model([text_part(text_of(content)[-40:]), *images_in(content)])
