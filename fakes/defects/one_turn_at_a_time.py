"""A session's turn waits for that of any other."""

import threading

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"sessions.parallel": "serial"}

# A subagent's turn runs inside its parent's.
_one_turn = threading.RLock()


class OneTurnAtATime(FakeTurn):
    def run(self, content):
        with _one_turn:
            super().run(content)
