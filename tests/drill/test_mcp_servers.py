"""The drills' MCP servers, against the protocol's own SDK."""

import asyncio
import socket
import sys
from types import SimpleNamespace

from capdrill.drill import HttpToolServer, ToolServer


def rig(folder):
    sandbox = SimpleNamespace(
        root=folder, python=sys.executable, inside=str, lend_socket=socket.socket
    )
    return SimpleNamespace(world=SimpleNamespace(sandbox=sandbox))


def use(server, transport):
    from mcp import ClientSession

    async def call():
        async with transport as streams, ClientSession(*streams[:2]) as client:
            await client.initialize()
            (tool,) = (await client.list_tools()).tools
            return (await client.call_tool(tool.name, {"note": "abc"})).content[0].text

    assert (server.listings, server.calls) == (0, 0)
    assert asyncio.run(call()) == "Kept as cba."
    assert (server.listings, server.calls) == (1, 1)


def test_on_stdio(tmp_path):
    from mcp.client.stdio import StdioServerParameters, stdio_client

    server = ToolServer(rig(tmp_path))
    use(server, stdio_client(StdioServerParameters(**server.server.program), sys.__stderr__))


def test_on_http(tmp_path):
    from mcp.client.streamable_http import streamable_http_client

    with HttpToolServer(rig(tmp_path)) as server:
        use(server, streamable_http_client(server.server.url))
