"""An MCP server on stdio with one tool. It runs inside the sandbox, on the standard library alone.

Its arguments are the tool's name, and a file to which it adds each method that it is asked.
"""

import json
import sys
from pathlib import Path
from typing import Any


def answer_to(note: str) -> str:
    """A word that only a call with this note can have brought."""
    return note[::-1]


def result_of(method: str, params: Any, tool: str) -> Any:
    match method:
        case "initialize":
            version, about = params["protocolVersion"], {"name": "drill", "version": "1"}
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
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
    result = result_of(message["method"], message.get("params"), tool)
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    answer = unknown if result is None else {"result": result}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer})


def main(tool: str, log: str) -> None:
    for message in map(json.loads, filter(str.strip, sys.stdin)):
        with Path(log).open("a") as file:
            file.write(f"{message.get('method')}\n")
        if response := response_to(message, tool):
            print(response, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
