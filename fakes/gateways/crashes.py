"""It dies as the agent begins to reply, and does not end the agent."""

import os

from capdrill.fakes.engine.relay import Relay

SHOWS = {"*": "unknown"}


class Crashes(Relay):
    def on_update(self, update):
        os.write(2, b"relay: out of memory\n")
        os._exit(70)
