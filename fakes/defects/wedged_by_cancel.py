"""After a cancel inside a command, a prompt ends normally and never reaches the model."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"interrupt.after": "broken"}


class WedgedByCancel(FakeTurn):
    # For all the turns of this process.
    is_wedged = False

    def use_tool(self, call):
        super().use_tool(call)
        WedgedByCancel.is_wedged |= self.cancelled

    def run(self, content):
        if not self.is_wedged:
            super().run(content)
