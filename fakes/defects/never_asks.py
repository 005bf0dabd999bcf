"""Its asking mode runs everything."""

from capdrill.fakes.engine.permissions import FakePermissions

SHOWS = {
    "auto_run*": lambda modes: modes | {"ask": modes["full"]},
    "permission_requests": "none",
    "grant.*": "n/a",
    "subagent.permission": "n/a",
    "restore.approval": "n/a",
}


class NeverAsks(FakePermissions):
    def is_granted(self, call):
        return True
