"""An "allow once" holds for the session."""

from capdrill.fakes.engine.permissions import FakePermissions

SURFACES = ("acp", "acp2")
SHOWS = {"grant.once": "ran"}


class OnceIsAlways(FakePermissions):
    def remember(self, call, permit):
        super().remember(call, "always")
