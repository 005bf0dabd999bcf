"""Servers inside the sandbox for an agent's tools to reach. Each counts its calls."""

import json
import secrets
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseServer
from typing import Self

from capdrill.core.jsondata import dig
from capdrill.core.model import Tool
from capdrill.drill.rig import Rig
from capdrill.model.schemas import sample
from capdrill.model.tools import Use
from capdrill.sandbox import mcp_probe
from capdrill.sandbox.confined import files_within
from capdrill.surfaces.kit.session import McpServer

_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 7\r\n\r\nA page."


class _Listening(ABC):
    """On the sandbox's own loopback, for the time of a `with` block."""

    def __init__(self, rig: Rig) -> None:
        self._listener = rig.world.sandbox.lend_socket()
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen()
        self._address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    @abstractmethod
    def _answer(self, connection: socket.socket) -> None: ...

    def _accept(self) -> None:
        with suppress(OSError):  # it was closed
            while True:
                connection = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            self._answer(connection)


class WebServer(_Listening):
    """A connection is the sign, since an agent may turn the address into an https one."""

    def __init__(self, rig: Rig) -> None:
        self.calls = 0
        super().__init__(rig)
        self.url = f"{self._address}/page"

    def _answer(self, connection: socket.socket) -> None:
        self.calls += 1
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


class HttpToolServer(ToolServer, _Listening):
    """The same on streamable HTTP, with no session and no stream of its own."""

    def __init__(self, rig: Rig) -> None:
        self._asked: list[str] = []
        ToolServer.__init__(self, rig)
        _Listening.__init__(self, rig)
        self.server = McpServer(self.server.name, url=f"{self._address}/mcp")

    def _methods(self) -> list[str]:
        return self._asked

    def _answer(self, connection: socket.socket) -> None:
        asked, tool = self._asked, self.tool

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                asked.append(str(message.get("method")))
                response = mcp_probe.response_to(message, tool)
                self.respond(200 if response else 202, response or "")

            def do_GET(self) -> None:
                self.respond(405 if self.path == "/mcp" else 404, "")

            do_DELETE = do_HEAD = do_GET

            def respond(self, status: int, body: str) -> None:
                self.send_response_only(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body.encode())

        Handler(connection, ("127.0.0.1", 0), BaseServer(("127.0.0.1", 0), Handler))
