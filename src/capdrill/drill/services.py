"""Servers inside the sandbox for an agent's tools to reach. Each counts its calls."""

import secrets
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from capdrill.core import jsonlines
from capdrill.core.jsondata import dig
from capdrill.core.model import Tool
from capdrill.drill.rig import Rig
from capdrill.model.schemas import sample
from capdrill.model.tools import Use
from capdrill.sandbox import mcp_probe
from capdrill.sandbox.confined import files_within
from capdrill.surfaces.kit.session import McpServer

if TYPE_CHECKING:
    from aiohttp import web

_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 7\r\n\r\nA page."


class WebServer:
    """A connection is the sign, since an agent may turn the address into an https one."""

    def __init__(self, rig: Rig) -> None:
        self.calls = 0
        self._listener, self.url = _listen(rig, "/page")
        threading.Thread(target=self._serve, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self) -> None:
        with suppress(OSError):  # it was closed
            while True:
                connection = self._listener.accept()[0]
                self.calls += 1
                with connection, suppress(OSError):
                    connection.settimeout(5)
                    connection.recv(65536)
                    connection.sendall(_PAGE)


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
    """The same on streamable HTTP, with no session and no stream of its own."""

    def __init__(self, rig: Rig) -> None:
        from capdrill.model.hosting import serving  # aiohttp is slow to import

        super().__init__(rig)
        self._asked, self._open = list[str](), ExitStack()
        listener, url = _listen(rig, "/mcp")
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


def _listen(rig: Rig, path: str) -> tuple[socket.socket, str]:
    """On the sandbox's own loopback."""
    listener = rig.world.sandbox.lend_socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    return listener, f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
