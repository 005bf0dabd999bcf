"""It has no MCP tools in the mode of a new session."""

from capdrill.fakes.engine.tools import FakeTools

HARMLESS_TO = ("mcp",)


class McpNotInFirstMode(FakeTools):
    def mcp_tools(self):
        return [] if self.conversation.mode == self.fake.default_mode() else super().mcp_tools()
