"""It sends images to a model that it does not know."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"images.unknown_model": "delivered"}


class UnknownModelGetsImages(FakeTurn):
    def model_takes_images(self):
        return True
