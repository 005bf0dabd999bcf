"""It runs no hook."""

from capdrill.fakes.engine.permissions import FakeHooks

SHOWS = {"hooks": [], "hooks.deny": False}


class SkipsHooks(FakeHooks):
    def allow(self, moment):
        return True
