"""A subagent's question never reaches the client."""

import time

from capdrill.fakes.engine.defects import is_on
from capdrill.fakes.engine.turn import SubagentParent

SURFACES = ("acp", "acp2")
SHOWS = {"subagent.permission": "hangs"}


class SubagentHangs(SubagentParent):
    def permits(self, call, command):
        while is_on("subagent-hangs"):
            time.sleep(1)
        return super().permits(call, command)
