"""It runs each command in a login shell, which is bash."""

from capdrill.fakes.engine.tools import FakeTools

SHOWS = {}
HARMLESS_TO = ("auto_run",)


class LoginShell(FakeTools):
    def shell(self):
        return ["bash", "-lc"]
