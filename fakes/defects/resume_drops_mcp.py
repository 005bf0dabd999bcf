"""It ignores the MCP servers that come with a resume."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"restore.mcp": "lost"}


class ResumeDropsMcp(AcpAgent):
    def reopen(self, params, replay):
        return super().reopen(params | {"mcpServers": []}, replay)
