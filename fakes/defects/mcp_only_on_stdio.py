"""It refuses a session with an MCP server on HTTP."""

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.tools import FakeMcpClient

SHOWS = {"mcp": ["stdio"]}


class RefusesHttp(FakeMcpClient):
    def connect(self, server):
        if "url" in server:
            raise Failure("MCP servers on HTTP are not supported")
        super().connect(server)


class AdvertisesNoHttp(AcpAgent):
    def advertised(self):
        return super().advertised() - {"http"}
