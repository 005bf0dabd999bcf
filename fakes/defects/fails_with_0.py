"""It prints a provider's error, and exits 0."""

from capdrill.fakes.engine.personality import Personality

SURFACES = ("cli",)
SHOWS = {"provider_error.exit": "zero"}


class FailsWith0(Personality):
    def status_after_failed_turn(self):
        return 0
