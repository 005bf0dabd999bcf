"""It takes a prompt that it has just answered for a retry, and runs both it and the original."""

from capdrill.fakes.engine.conversation import text_of, user
from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"sessions.routing": False}


class RunsRepeatsTwice(FakeTurn):
    def begin(self, content):
        if self.conversation.transcript()[-2:-1] == [("user", text_of(content))]:
            self.conversation.messages.append(user(content))
            self.conversation.messages.append(self.next_reply().message())
        super().begin(content)
