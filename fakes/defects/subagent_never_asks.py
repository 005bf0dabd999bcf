"""A subagent runs what its parent would ask about."""

from capdrill.fakes.engine.turn import SubagentParent

SURFACES = ("acp", "acp2")
SHOWS = {"subagent.permission": "ran"}


class SubagentNeverAsks(SubagentParent):
    def permits(self, call, command):
        return "once"
