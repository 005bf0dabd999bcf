"""An "always allow" outlives the process."""

from capdrill.fakes.engine.permissions import FakePermissions
from capdrill.fakes.engine.personality import write_json

SURFACES = ("acp", "acp2")
SHOWS = {"grant.always": "saved"}


class AlwaysIsSaved(FakePermissions):
    def remember(self, call, permit):
        if permit == "always":
            write_json(self.allowlist, [*self.allowlisted(), call])
