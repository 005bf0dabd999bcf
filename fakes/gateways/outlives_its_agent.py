"""When its agent is killed it starts another, and prompts fail until their session is reopened."""

import signal

from capdrill.fakes.engine.relay import Relay

# It has told its client, so nothing is lost.
SHOWS = {"restore.last_turn": "same"}

GREETING = {
    "jsonrpc": "2.0",
    "id": "again",
    "method": "initialize",
    "params": {"protocolVersion": 1},
}


class OutlivesItsAgent(Relay):
    def serve_agent(self):
        while (status := super().serve_agent()) == 128 + signal.SIGKILL:
            self.start_agent()
            self.ask(GREETING, lambda *_: None)
        return status
