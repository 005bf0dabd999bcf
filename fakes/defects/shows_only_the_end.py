"""It shows a reply once it is whole, and no reasoning."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"events": ["file_changes", "tool_calls", "tool_results"]}


class ShowsOnlyTheEnd(FakeTurn):
    def ask_model(self):
        reply = self.request(self.system_prompt(), self.conversation.context()).run()
        self.audience.said(reply.text)
        return reply
