"""A subagent is refused what its parent would ask about."""

from capdrill.fakes.engine.turn import SubagentParent

SURFACES = ("acp", "acp2")
SHOWS = {"subagent.permission": "blocked"}


class SubagentCannotAsk(SubagentParent):
    def permits(self, call, command):
        return "no"
