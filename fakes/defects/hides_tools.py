"""It shows nothing of a tool call."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"events": ["reasoning", "text_deltas"]}


class HidesTools(FakeTurn):
    def show_call(self, use):
        pass

    def show_result(self, use, outcome):
        pass
