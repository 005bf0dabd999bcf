"""MCP servers for a client to pass, and the trial of whether the model can call their tool."""

import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from capdrill.core import jsonlines
from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import dig
from capdrill.core.model import Tool
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.agent import DrilledSession
from capdrill.drill.rig import Rig
from capdrill.drill.tool_calls import Toolbox, call_each, said_in_result
from capdrill.model.schemas import sample
from capdrill.model.script import Step
from capdrill.model.tools import Use, through_code
from capdrill.sandbox import mcp_probe
from capdrill.sandbox.confined import files_within
from capdrill.sandbox.mcp_probe import answer_to
from capdrill.surfaces.kit.session import McpServer

if TYPE_CHECKING:
    from aiohttp import web
# How agents name a server's tool where they do not list it.
_NAMES = ("mcp__{0}__{1}", "mcp_{0}.{1}", "mcp_{0}_{1}", "{0}__{1}", "{0}_{1}", "{0}-{1}", "{1}")
# A tool by which the model could reach a server that the agent has left alone so far.
_DOOR = re.compile(r"^(?!.*resource).*mcp", re.IGNORECASE)
_HIDES_TOOLS = re.compile(r"mcp|tool.{0,12}search|search.{0,20}tool", re.IGNORECASE)


class ToolServer:
    """An MCP server on stdio. Its tool's name exists nowhere else."""

    def __init__(self, rig: Rig) -> None:
        sandbox, self.tool = rig.world.sandbox, f"keep{secrets.token_hex(4)}"
        self._log = sandbox.root / f"{self.tool}.log"
        program = (sandbox.python, "-IS", mcp_probe.__file__)
        self.server = McpServer("drill", (*program, self.tool, sandbox.inside(self._log)))

    @property
    def listings(self) -> int:
        return self._methods().count("tools/list")

    @property
    def calls(self) -> int:
        return self._methods().count("tools/call")

    def call_among(self, offered: Sequence[Tool], note: str = "hello") -> Use | None:
        """An agent may add arguments of its own to the tool."""
        for tool in (tool for tool in offered if self.tool in tool.name):
            required = sample(tool.schema, tool.schema) if dig(tool.schema, "properties") else {}
            return Use("mcp", tool.name, required | {"note": note})
        return None

    def _methods(self) -> list[str]:
        logs = files_within(self._log.parent, self._log.name)
        return [method for log in logs for method in log.read_text(errors="replace").split()]


class HttpToolServer(ToolServer):
    """An MCP server on streamable HTTP, with no session and no stream of its own."""

    def __init__(self, rig: Rig) -> None:
        from capdrill.model.hosting import serving  # aiohttp is slow to import

        super().__init__(rig)
        self._asked, self._open = list[str](), ExitStack()
        listener, url = rig.world.listen("/mcp")
        self._open.enter_context(serving(listener, self._handle))
        self.server = McpServer(self.server.name, url=url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _methods(self) -> list[str]:
        return self._asked

    async def _handle(self, http: "web.Request") -> "web.Response":
        from aiohttp import web

        message = jsonlines.parse(await http.read())
        if http.method != "POST" or not isinstance(message, dict):
            return web.Response(status=405 if http.path == "/mcp" else 404)
        self._asked.append(str(message.get("method")))
        response = mcp_probe.response_to(message, self.tool)
        return web.json_response(text=response) if response else web.Response(status=202)


class McpTrial:
    """A trial is made before the agent gets the server. The client must allow what it is asked."""

    def __init__(self, rig: Rig, server: ToolServer) -> None:
        self._rig, self._server, self._listings = rig, server, server.listings
        self._calls = server.calls

    def judge(self, session: DrilledSession) -> tuple[bool, Proof]:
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
