"""Servers inside the sandbox for an agent's tools to reach. Each counts its calls."""

import secrets
import socket
import threading
from contextlib import suppress
from typing import Self

from capdrill.drill.rig import Rig
from capdrill.sandbox import mcp_probe
from capdrill.sandbox.confined import files_within
from capdrill.surfaces.kit.session import McpServer

_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 7\r\n\r\nA page."


class WebServer:
    """A connection is the sign, since an agent may turn the address into an https one."""

    def __init__(self, rig: Rig) -> None:
        self.calls = 0
        self._listener = rig.world.sandbox.lend_socket()
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/page"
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
    """A stdio MCP server. Its tool's name exists nowhere else."""

    def __init__(self, rig: Rig) -> None:
        sandbox, self.tool = rig.world.sandbox, f"keep{secrets.token_hex(4)}"
        self._log = sandbox.root / f"{self.tool}.log"
        program = (sandbox.python, "-IS", mcp_probe.__file__)
        self.server = McpServer("drill", (*program, self.tool, sandbox.inside(self._log)))

    @property
    def listings(self) -> int:
        return self._methods().count(b"tools/list")

    @property
    def calls(self) -> int:
        return self._methods().count(b"tools/call")

    def _methods(self) -> list[bytes]:
        logs = files_within(self._log.parent, self._log.name)
        return [method for log in logs for method in log.read_bytes().split()]
