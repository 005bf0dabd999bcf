"""It asks again after an "always allow"."""

from capdrill.fakes.engine.permissions import FakePermissions

SURFACES = ("acp", "acp2")
SHOWS = {"grant.always": "none"}


class AlwaysIsOnce(FakePermissions):
    def remember(self, call, permit):
        super().remember(call, "once")
