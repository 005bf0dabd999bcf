"""It advertises images, and drops them."""

from capdrill.fakes.engine.conversation import words_in
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"images": False, "images.with_uri": False, "images.unknown_model": "dropped"}


class DropsImages(FakeTurn):
    def for_model(self, content):
        return super().for_model(words_in(content))
