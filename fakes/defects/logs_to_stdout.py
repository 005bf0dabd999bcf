"""It mixes log lines into the protocol."""

import sys

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"stdout_clean": False}


class LogsToStdout(AcpAgent):
    def handle(self, message):
        sys.stdout.write(f"[info] handling {message['method']}\n")
        super().handle(message)
