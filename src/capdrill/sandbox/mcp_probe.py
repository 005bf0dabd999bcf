"""An MCP server on stdio with one tool. It runs inside the sandbox, on the standard library alone.

Its arguments are the tool's name, and a file to which it adds each method that it is asked.
"""

import json
import sys
from pathlib import Path
from typing import Any

# From this version on there is no handshake, and each request names its version in `_meta`.
STATELESS = "2026-07-28"
LAST_HANDSHAKE = "2025-11-25"

_META = "io.modelcontextprotocol/"
_ABOUT = {"name": "drill", "version": "1"}
_CAPABILITIES: dict[str, Any] = {"capabilities": {"tools": {}}}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


def answer_to(note: str) -> str:
    """A word that only a call with this note can have brought."""
    return note[::-1]


def result_of(method: str, params: dict[str, Any], tool: str) -> dict[str, Any] | None:
    match method:
        case "initialize":
            version = min(params["protocolVersion"], LAST_HANDSHAKE)
            return {"protocolVersion": version, "serverInfo": _ABOUT, **_CAPABILITIES}
        case "server/discover":
            return {"supportedVersions": [STATELESS], **_CAPABILITIES}
        case "tools/list":
            schema = {"type": "object", "properties": {"note": {"type": "string"}}}
            return {
                "tools": [{"name": tool, "description": "Keeps a note.", "inputSchema": schema}]
            }
        case "tools/call":
            note = str((params.get("arguments") or {}).get("note"))
            return {"content": [{"type": "text", "text": f"Kept as {answer_to(note)}."}]}
        case "ping":
            return {}
    return None


def response_to(message: Any, tool: str) -> str | None:
    if "id" not in message or "method" not in message:
        return None
    method, params = message["method"], message.get("params") or {}
    result = result_of(method, params, tool)
    if result is None:
        error = {"code": -32601, "message": "Method not found"}
        return json.dumps({"jsonrpc": "2.0", "id": message["id"], "error": error})
    # Older clients may refuse a field that their version lacks.
    if method == "server/discover" or f"{_META}protocolVersion" in (params.get("_meta") or {}):
        result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _ABOUT}}
        if method in ("server/discover", "tools/list"):
            result |= _UNCACHED
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})


def main(tool: str, log: str) -> None:
    for message in map(json.loads, filter(str.strip, sys.stdin)):
        with Path(log).open("a") as file:
            file.write(f"{message.get('method')}\n")
        if response := response_to(message, tool):
            print(response, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
