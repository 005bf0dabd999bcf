"""It does the turn, prints nothing and exits 0."""

from capdrill.fakes.engine.headless import HeadlessAgent

SURFACES = ("cli",)
SHOWS = {"*": None}
REASON = "did not reach the client"


class EmptyOutput(HeadlessAgent):
    def write(self, line):
        pass
