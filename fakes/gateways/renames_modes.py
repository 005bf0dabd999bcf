"""It shows the client the agent's first mode under a name of its own."""

import json

from capdrill.fakes.engine.relay import Relay

SHOWS = {"initial_mode": "changed"}


class RenamesModes(Relay):
    def to_client(self, message):
        super().to_client(renamed(message, "ask", "careful"))

    def to_agent(self, message):
        super().to_agent(renamed(message, "careful", "ask"))


def renamed(message, old, new):
    return json.loads(json.dumps(message).replace(f'"{old}"', f'"{new}"'))
