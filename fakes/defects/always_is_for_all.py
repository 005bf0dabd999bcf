"""An "always allow" holds for every session of the process."""

from capdrill.fakes.engine.permissions import FakePermissions

SURFACES = ("acp", "acp2")
SHOWS = {"grant.always": "process"}


class AlwaysIsForAll(FakePermissions):
    def is_granted(self, call):
        return any(call == granted for _, granted in self.granted) or super().is_granted(call)
