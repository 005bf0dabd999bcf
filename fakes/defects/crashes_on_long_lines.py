"""It dies of a message of more than 64 KB."""

import sys

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"prompt.intact": ["unicode"]}


class CrashesOnLongLines(AcpAgent):
    def handle(self, message):
        if len(str(message)) > 2**16:
            sys.exit("ValueError: the line is longer than the limit")
        super().handle(message)
