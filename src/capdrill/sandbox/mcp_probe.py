"""An MCP server on stdio with one tool. It runs inside the sandbox, on the standard library alone.

Its arguments are the tool's name, and a file to which it adds each method that it is asked.
"""

import json
import sys
from pathlib import Path
from typing import Any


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
            return {"content": [{"type": "text", "text": "Kept."}]}
        case "ping":
            return {}
    return None


def main(tool: str, log: str) -> None:
    for line in filter(str.strip, sys.stdin):
        message = json.loads(line)
        if "id" not in message or "method" not in message:
            continue
        result = result_of(message["method"], message.get("params"), tool)
        with Path(log).open("a") as file:
            file.write(f"{message['method']}\n")
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        answer = unknown if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
