"""It drops images for a model that it does not know, without a note."""

from capdrill.fakes.engine.conversation import words_in
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"images.unknown_model": "dropped"}


class UnknownModelDropsImages(FakeTurn):
    def for_model(self, content):
        return super().for_model(content if self.model_takes_images() else words_in(content))
