"""It connects to an MCP server 1.2 s after it got it."""

import threading

from capdrill.fakes.engine.tools import FakeMcpClient

HARMLESS_TO = ("mcp",)


class ConnectsMcpLate(FakeMcpClient):
    def connect(self, server):
        threading.Timer(1.2, super().connect, [server]).start()
