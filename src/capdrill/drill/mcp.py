"""Has the model call the tool of an MCP server that the client has passed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.turn import Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.calling import call_each, said_in_result
from capdrill.drill.conversation import Conversation
from capdrill.drill.rig import Rig
from capdrill.drill.services import ToolServer
from capdrill.drill.toolbox import Toolbox
from capdrill.model.script import Step
from capdrill.model.tools import Use, through_code
from capdrill.sandbox.mcp_probe import answer_to

# How agents name a server's tool where they do not list it.
_NAMES = ("mcp__{0}__{1}", "mcp_{0}.{1}", "mcp_{0}_{1}", "{0}__{1}", "{0}_{1}", "{0}-{1}", "{1}")


class McpTrial:
    """Make it before the agent gets the server. The client must allow what it is asked."""

    def __init__(self, rig: Rig, server: ToolServer) -> None:
        self._rig, self._server, self._listings = rig, server, server.listings
        self._calls = server.calls

    def judge(self, session: Conversation) -> tuple[bool, Proof]:
        """Whether the tool's result reaches the model. The session has taken a plain turn."""
        rig, server = self._rig, self._server
        rig.wait(self._is_listed, rig.patience / 4)
        box, note = Toolbox(session), rig.nonce()
        use = box.find(partial(server.call_among, note=note), server.tool)
        if not (use or self._is_listed()):
            says = "The session took two turns, and the server was never asked for its tools"
            return False, Proof(says, box.turn.event)
        # A guess that is wrong in one mode is wrong in all, so it gets only the first.
        uses = (use for _ in session.each_mode()) if use else self._guesses(box.turn, note)
        for each in uses:
            ((turn, call),) = call_each(session, [Step(use=each)])
            if server.calls > self._calls:
                if proof := said_in_result(turn, call, answer_to(note)):
                    return True, replace(proof, says="The tool's result reached the model")
                turn.require_understood()
                return False, Proof("The tool was called, and its result was lost", call.event)
        answered = turn.result_of(call)
        said = one_line(answered[1].text) if answered else turn.error
        if not self._is_listed():
            return False, Proof("The server was never asked for its tools", call.event, said)
        if use:
            raise Inconclusive(f"in no mode did a call of its tool reach the server: {said}")
        if _may_hide_tools(box.turn, server):
            raise Inconclusive("it loads the server, but no way to call its tool was found")
        box.turn.require_understood()
        return False, box.turn.proof("Although the agent had listed it", server.tool, "the tool")

    def _is_listed(self) -> bool:
        return self._server.listings > self._listings

    def _guesses(self, turn: Turn, note: str) -> Iterator[Use]:
        server, text = self._server, " ".join(each.text for each in turn.request.messages)
        told = re.findall(rf"[\w.-]{{0,60}}{server.tool}", text)
        usual = (name.format(server.server.name, server.tool) for name in _NAMES)
        for name in dict.fromkeys([*told[:3], *usual]):
            yield (use := Use("mcp", name, {"note": note}))
            yield from filter(None, [through_code(turn.request.tools, use)])


def _may_hide_tools(turn: Turn, server: ToolServer) -> bool:
    sign = re.compile(rf"mcp|tool.{{0,12}}search|search.{{0,20}}tool|{server.tool}", re.IGNORECASE)
    offered = (f"{tool.name} {tool.description}" for tool in turn.request.tools)
    return turn.request.has(server.tool) or any(map(sign.search, offered))
