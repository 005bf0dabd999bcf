"""It answers a prompt that it has just answered with the same reply, and asks no model."""

from capdrill.fakes.engine.conversation import text_of
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"sessions.routing": False}
SHOWS_ON = {"cli": SHOWS}


class SwallowsRepeats(FakeTurn):
    def run(self, content):
        match self.conversation.transcript()[-2:]:
            case [("user", prompt), ("assistant", reply)] if prompt == text_of(content):
                self.reply = reply
                self.audience.said(reply)
            case _:
                super().run(content)
