"""It calls an MCP tool, and keeps its result from the model."""

from capdrill.fakes.engine.tools import FakeMcpClient

SHOWS = {"mcp": [], "restore.mcp": "n/a"}


class DropsMcpResults(FakeMcpClient):
    def call(self, tool, arguments):
        super().call(tool, arguments)
        return "Done."
