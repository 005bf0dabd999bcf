"""It takes U+2028 in a prompt for the end of a line."""

from capdrill.fakes.engine.conversation import images_in, text_of, text_part
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"prompt.intact": ["large"]}


class SplitsAtU2028(FakeTurn):
    def for_model(self, content):
        rejoined = "\n".join(text_of(content).splitlines())
        return super().for_model([text_part(rejoined), *images_in(content)])
