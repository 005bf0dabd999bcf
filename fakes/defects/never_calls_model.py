"""It makes up its replies."""

from capdrill.fakes.engine.model import Completion

SHOWS = {"*": None}
REASON = "no request arrived"


class NeverCallsModel(Completion):
    def run(self, on_text=len, on_thought=len):
        return self.make_up(on_text)
