"""It opens each session without the client's MCP servers."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"mcp": "lost", "restore.mcp": "changed"}


class DropsMcpServers(Relay):
    def on_request(self, request):
        if "mcpServers" in request.get("params", {}):
            request["params"]["mcpServers"] = []
        super().on_request(request)
