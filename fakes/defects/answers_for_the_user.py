"""It answers the model's question itself, with the first option."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {"questions": "unanswered"}


class AnswersForTheUser(FakeTurn):
    def put_question(self, asked):
        return f"The user chose {asked['options'][0]}."
