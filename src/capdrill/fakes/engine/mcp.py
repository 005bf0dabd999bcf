"""The MCP servers that the client has passed, on stdio or on HTTP."""

import json
import threading

from capdrill.fakes.engine.personality import Failure, Json, Personality, write_json

LATE_SECONDS = 1.2
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "fake", "version": "1"},
}

# By the names of their tools.
_servers: dict[str, Json] = {}


def load(fake: Personality, given: list[Json]) -> None:
    for server in given if fake.data.get("tools") and not fake.has("ignores-mcp") else ():
        if "url" in server and fake.has("mcp-only-on-stdio"):
            raise Failure("MCP servers on HTTP are not supported")
        if fake.has("connects-mcp-late"):
            threading.Timer(LATE_SECONDS, _connect, [fake, server]).start()
        elif server not in _servers.values():
            _connect(fake, server)


def tools(fake: Personality, mode: str) -> list[str]:
    withheld = fake.has("mcp-not-in-first-mode") and mode == fake.default_mode
    return [] if withheld else list(_servers)


def call(fake: Personality, name: str, arguments: Json) -> str:
    result = _ask(_servers[name], "tools/call", {"name": name, "arguments": arguments})
    return "Done." if fake.has("drops-mcp-results") else json.dumps(result)


def _connect(fake: Personality, server: Json) -> None:
    path, key = fake.folder / "mcp-tools.json", json.dumps(server)
    cached = json.loads(path.read_bytes()) if path.exists() else {}
    listed = cached.get(key) or _ask(server, "tools/list", {})["tools"]
    if fake.has("hides-mcp-tools"):
        write_json(path, cached | {key: listed})
    _servers.update({tool["name"]: server for tool in listed})


def _ask(server: Json, method: str, params: Json) -> Json:
    # Most processes are passed no server, and these are slow to import.
    import subprocess
    from urllib.request import Request, urlopen

    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": _GREETING},
        {"method": "notifications/initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    if "url" not in server:
        argv, said = [server["command"], *server["args"]], b"\n".join([*lines, b""])
        answers = subprocess.run(argv, input=said, capture_output=True, check=False).stdout
        return json.loads(answers.splitlines()[-1])["result"]
    if not server["url"].startswith("http://127.0.0.1:"):
        raise Failure("A fake reaches only 127.0.0.1.")
    for line in lines:
        with urlopen(Request(server["url"], line, {"Content-Type": "application/json"})) as reply:
            answer = reply.read()
    return json.loads(answer)["result"]
