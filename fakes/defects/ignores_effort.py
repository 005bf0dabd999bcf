"""It asks the model for the same effort, whatever the client chose."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"effort": "ignored", "restore.effort": "n/a"}


class IgnoresEffort(FakeTurn):
    def settings(self):
        return super().settings() | {"reasoning_effort": "medium"}
