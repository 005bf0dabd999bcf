"""It stores a reply 0.25 s after the turn has ended."""

import threading

from capdrill.fakes.engine.store import FakeStore

SURFACES = ("acp", "acp2")
SHOWS = {"restore.last_turn": "lost"}
SHOWS_ON = {"acp2": SHOWS}


class WritesLate(FakeStore):
    def save_finished_turn(self, conversation):
        self.add_concurrent_turns(conversation)
        timer = threading.Timer(0.25, self.save, [conversation])
        timer.daemon = False  # so that a clean exit waits for it
        timer.start()
