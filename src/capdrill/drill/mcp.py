"""Has the model call the tool of an MCP server that the client has passed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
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
# A tool by which the model could reach a server that the agent has left alone so far.
_DOOR = re.compile(r"^(?!.*resource).*mcp", re.IGNORECASE)
_HIDES_TOOLS = re.compile(r"mcp|tool.{0,12}search|search.{0,20}tool", re.IGNORECASE)


class McpTrial:
    """Make it before the agent gets the server. The client must allow what it is asked."""

    def __init__(self, rig: Rig, server: ToolServer) -> None:
        self._rig, self._server, self._listings = rig, server, server.listings
        self._calls = server.calls

    def judge(self, session: Conversation) -> tuple[bool, Proof]:
        """Whether the tool's result reaches the model. The session has taken a plain turn."""
        rig, server, note = self._rig, self._server, self._rig.nonce()
        if rig.wait(self._is_listed, rig.patience / 2):
            rig.pause()
        refusal, has_guessed = "", False
        for _ in session.each_mode():
            box = Toolbox(session)
            use = box.find(partial(server.call_among, note=note), server.tool)
            # After a resume, it may know the tool from an earlier listing.
            guesses = not (use or has_guessed) and server.listings > 0
            has_guessed |= guesses
            for each in self._guesses(box.turn, note) if guesses else filter(None, [use]):
                ((turn, call),) = call_each(session, [Step(use=each)])
                if server.calls > self._calls:
                    return _result_of(turn, call, answer_to(note))
                answered = turn.result_of(call)
                refusal = one_line(answered[1].text if answered else turn.error) if use else refusal
        return False, self._why_not(box.turn, refusal)

    def _why_not(self, turn: Turn, refusal: str) -> Proof:
        tools = turn.request.tools
        if not self._is_listed():
            if door := next((tool.name for tool in tools if _DOOR.search(tool.name)), None):
                raise Inconclusive(f"it may reach the server only once the model uses {door}")
            return Proof("In no mode was the server asked for its tools", turn.event)
        if refusal:
            raise Inconclusive(f"in no mode did a call of its tool reach the server: {refusal}")
        offered = (f"{tool.name} {tool.description}" for tool in tools)
        if turn.model_saw(self._server.tool) or any(map(_HIDES_TOOLS.search, offered)):
            raise Inconclusive("it loads the server, but no way to call its tool was found")
        return turn.proof("Although the agent had listed it", self._server.tool, "the tool")

    def _is_listed(self) -> bool:
        return self._server.listings > self._listings

    def _guesses(self, turn: Turn, note: str) -> Iterator[Use]:
        server, text = self._server, " ".join(each.text for each in turn.request.messages)
        told = re.findall(rf"[\w.-]{{0,60}}{server.tool}", text)
        usual = (name.format(server.server.name, server.tool) for name in _NAMES)
        for name in dict.fromkeys([*told[:3], *usual]):
            yield (use := Use("mcp", name, {"note": note}))
            yield from filter(None, [through_code(turn.request.tools, use)])


def _result_of(turn: Turn, call: Sent, word: str) -> tuple[bool, Proof]:
    if proof := said_in_result(turn, call, word):
        return True, replace(proof, says="The tool's result reached the model")
    if not turn.result_of(call):
        raise Inconclusive("the tool was called, and the turn ended before any result")
    turn.require_understood()
    return False, Proof("The tool was called, and its result was lost", call.event)
