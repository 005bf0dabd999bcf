"""The tools beside the shell: files, pages, a subagent, and those of MCP servers."""

import json
import socket
from pathlib import Path
from urllib.parse import urlsplit

from capdrill.fakes.engine.personality import Json, Personality

SUBAGENT = "task"
_OWN = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "edit_file": ("path", "old_text", "new_text"),
    "fetch": ("url",),
    SUBAGENT: ("prompt",),
}

# The command lines of the servers that the client has passed, by the names of their tools.
_mcp_tools: dict[str, list[str]] = {}
_files_read: set[Path] = set()


def declared(fake: Personality) -> list[Json]:
    def tool(name: str, keys: tuple[str, ...]) -> Json:
        properties = {key: {"type": "string"} for key in keys}
        schema = {"type": "object", "properties": properties, "required": keys}
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    own = _OWN | dict.fromkeys(_mcp_tools, ()) if fake.data.get("tools") else {}
    return [tool(name, keys) for name, keys in own.items()]


def is_known(fake: Personality, name: str) -> bool:
    return bool(fake.data.get("tools")) and (name in _OWN or name in _mcp_tools)


def load_mcp(servers: list[Json]) -> None:
    for server in servers:
        argv = [server["command"], *server["args"]]
        if argv not in _mcp_tools.values():
            listed = _ask_mcp(argv, "tools/list", {})["tools"]
            _mcp_tools.update({tool["name"]: argv for tool in listed})


def only_reads(name: str, arguments: Json, cwd: str) -> bool:
    return name == "read_file" and Path(cwd, arguments["path"]).is_relative_to(cwd)


def use(fake: Personality, name: str, arguments: Json, cwd: str) -> str:
    if name in _mcp_tools:
        params = {"name": name, "arguments": arguments}
        return json.dumps(_ask_mcp(_mcp_tools[name], "tools/call", params))
    if name == "fetch":
        return _fetch(arguments["url"])
    path = Path(cwd, arguments["path"])
    if name == "read_file":
        _files_read.add(path)
        return path.read_text()
    if name == "write_file":
        path.write_text(arguments["content"])
    elif fake.has("edits-need-a-read") and path not in _files_read:
        return f"{path} has not been read yet."
    else:
        path.write_text(path.read_text().replace(arguments["old_text"], arguments["new_text"]))
    return "Done."


def _fetch(address: str) -> str:
    url = urlsplit(address)
    if url.hostname != "127.0.0.1":
        return "A fake reaches only 127.0.0.1."
    with socket.create_connection((url.hostname, url.port or 80)) as connection:
        connection.sendall(f"GET {url.path} HTTP/1.0\r\n\r\n".encode())
        return connection.recv(65536).decode(errors="replace")


def _ask_mcp(argv: list[str], method: str, params: Json) -> Json:
    import subprocess  # Most processes are passed no server.

    client = {"name": "fake", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    said = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    answers = subprocess.run(argv, input=said, capture_output=True, text=True, check=False).stdout
    return json.loads(answers.splitlines()[-1])["result"]
