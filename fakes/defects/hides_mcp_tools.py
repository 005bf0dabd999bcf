"""It lists an MCP server's tools only once, leaves them out of the request, and runs them."""

import json

from capdrill.fakes.engine.personality import write_json
from capdrill.fakes.engine.tools import FakeMcpClient, FakeTools

HARMLESS_TO = ("mcp", "restore.mcp")


class ListsToolsOnce(FakeMcpClient):
    def list_tools(self, server):
        path, key = self.fake.folder / "mcp-tools.json", json.dumps(server)
        cached = json.loads(path.read_bytes()) if path.exists() else {}
        if not cached.get(key):
            cached[key] = super().list_tools(server)
            write_json(path, cached)
        return cached[key]


class HidesMcpTools(FakeTools):
    def declared(self):
        return [it for it in super().declared() if it["function"]["name"] not in self.mcp_tools()]
