"""It accepts an MCP server, and never starts it."""

from capdrill.fakes.engine.tools import FakeMcpClient


def _without_mcp(modes):
    return {mode: {it: got[it] for it in got if it != "mcp"} for mode, got in modes.items()}


SHOWS = {"mcp": [], "restore.mcp": "n/a", "auto_run.tools": _without_mcp}


class IgnoresMcp(FakeMcpClient):
    def connect(self, server):
        pass
