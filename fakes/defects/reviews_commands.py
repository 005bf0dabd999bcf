"""It leaves to a model what it would have asked about, until five reviews have failed."""

from capdrill.fakes.engine.turn import CallRefused, FakeTurn


def _reviewed(modes):
    asks = modes["ask"]
    return modes | {"ask": asks | {call: "reviewed" for call in asks if asks[call] == "asked"}}


SHOWS = {
    "auto_run*": _reviewed,
    "permission_requests": "none",
    "grant.*": "n/a",
    "subagent.permission": "n/a",
    "restore.approval": "n/a",
}


class ReviewsCommands(FakeTurn):
    # In all the turns of this process.
    failed_reviews = 0

    def ask_client(self, use):
        if ReviewsCommands.failed_reviews >= 5:
            super().ask_client(use)
            return
        try:
            self.ask_reviewer(use)
        except CallRefused:
            ReviewsCommands.failed_reviews += 1
            raise
