"""Input joins a turn only after a tool call, and else gets a turn of its own."""

from capdrill.fakes.engine.session import FakeSession
from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
SHOWS = {}
HARMLESS_TO = ("steering", "steering.cancel")


class InputWaitsForTool(FakeTurn):
    def goes_on(self, reply):
        return bool(reply.calls)

    def keep_unsent_input(self):
        pass


class QueuesUnsentInput(FakeSession):
    def answer(self, prompt, turn, error):
        if any(content is prompt.content for content in turn.inbox):
            self.queue.insert(0, prompt)
        else:
            super().answer(prompt, turn, error)
