"""The drills' MCP servers, against the protocol's own SDK."""

import asyncio
import socket
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from capdrill.drill import HttpToolServer, ToolServer
from capdrill.drill.environment import DrillEnvironment


def rig(folder):
    world = SimpleNamespace(
        sandbox=SimpleNamespace(
            root=folder, python=sys.executable, inside=str, lend_socket=socket.socket
        )
    )
    world.listen = partial(DrillEnvironment.listen, world)
    return SimpleNamespace(world=world)


# With a handshake, without one, and whichever the server offers.
@pytest.fixture(params=["legacy", "2026-07-28", "auto"])
def mode(request):
    return request.param


def use(server, transport, mode):
    from mcp import Client

    async def call():
        async with Client(transport, mode=mode) as client:
            (tool,) = (await client.list_tools()).tools
            result = await client.call_tool(tool.name, {"note": "abc"})
            return client.protocol_version, result.content[0].text

    assert (server.listings, server.calls) == (0, 0)
    version, said = asyncio.run(call())
    assert said == "Kept as cba."
    assert version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
    assert (server.listings, server.calls) == (1, 1)


def test_on_stdio(tmp_path, mode):
    from mcp.client.stdio import StdioServerParameters, stdio_client

    server = ToolServer(rig(tmp_path))
    use(server, stdio_client(StdioServerParameters(**server.server.program), sys.__stderr__), mode)


def test_on_http(tmp_path, mode):
    from mcp.client.streamable_http import streamable_http_client

    with HttpToolServer(rig(tmp_path)) as server:
        use(server, streamable_http_client(server.server.url), mode)
