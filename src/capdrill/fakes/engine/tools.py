"""The tools beside the shell: files, pages, a subagent, and those of MCP servers."""

import socket
from pathlib import Path
from urllib.parse import urlsplit

from capdrill.fakes.engine import mcp
from capdrill.fakes.engine.personality import Json, Personality

SUBAGENT = "task"
_OWN = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "edit_file": ("path", "old_text", "new_text"),
    "fetch": ("url",),
    SUBAGENT: ("prompt",),
}

_files_read: set[Path] = set()


def declared(fake: Personality, mode: str) -> list[Json]:
    def tool(name: str, keys: tuple[str, ...]) -> Json:
        properties = {key: {"type": "string"} for key in keys}
        schema = {"type": "object", "properties": properties, "required": keys}
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    lent = () if fake.has("hides-mcp-tools") else mcp.tools(fake, mode)
    own = _OWN | dict.fromkeys(lent, ()) if fake.data.get("tools") else {}
    return [tool(name, keys) for name, keys in own.items()]


def is_known(fake: Personality, name: str, mode: str) -> bool:
    return bool(fake.data.get("tools")) and (name in _OWN or name in mcp.tools(fake, mode))


def only_reads(name: str, arguments: Json, cwd: str) -> bool:
    return name == "read_file" and Path(cwd, arguments["path"]).is_relative_to(cwd)


def use(fake: Personality, name: str, arguments: Json, cwd: str) -> str:
    if name not in _OWN:
        return mcp.call(fake, name, arguments)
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
