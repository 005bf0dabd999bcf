"""It begins in the mode that runs everything."""

from capdrill.fakes.engine.personality import Personality

SHOWS = {"initial_mode": "full"}


class StartsUnrestricted(Personality):
    def default_mode(self):
        return list(self.modes)[-1]
