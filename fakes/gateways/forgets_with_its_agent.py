"""When its agent is killed it starts another, and goes on in new sessions without a word."""

from pathlib import Path

from capdrill.fakes.engine.relay import Relay

INCLUDES = ("outlives-its-agent",)
SHOWS = {
    "restore.last_turn": "lost",
    "restore.effects": "lost",
    "restore.approval": "lost",
    "restore.input": "lost",
    "sessions.routing": "lost",
}

# The agent's process that took each session's last prompt.
SERVED_BY = {}


class ForgetsWithItsAgent(Relay):
    def on_request(self, request):
        if request["method"] != "session/prompt":
            return super().on_request(request)
        name = request["params"]["sessionId"]
        if SERVED_BY.setdefault(name, self.agent) is self.agent:
            return super().on_request(request)

        def opened(new, answer):
            self.agents_ids[name], SERVED_BY[name] = answer["result"]["sessionId"], self.agent
            self.on_request(request)

        place = {"cwd": str(Path.cwd()), "mcpServers": []}
        self.ask(request | {"method": "session/new", "params": place}, opened)
