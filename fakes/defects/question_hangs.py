"""It waits for the answer to the model's question, and never puts it to the client."""

import time

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"questions": "hangs"}


class QuestionHangs(FakeTurn):
    def put_question(self, asked):
        while not self.cancelled:
            time.sleep(0.2)
        return "Cancelled."
