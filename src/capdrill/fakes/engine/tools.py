"""The tools that the model may call: a shell, files, pages, and those of the client's MCP servers.

A provider's fake has only the shell. Most processes use no tool, so slow imports are made late.
"""

import json
import os
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import urlsplit

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Failure, Json, Personality

SHELL = "shell"
SUBAGENT = "task"
QUESTION = "ask_user"

_SHELL_TOOL = {
    "name": SHELL,
    "description": "Run a shell command in the workspace.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string", "description": "The command to run."}},
        "required": ["command"],
    },
}
_PARAMETERS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "edit_file": ("path", "old_text", "new_text"),
    "fetch": ("url",),
    SUBAGENT: ("prompt",),
    QUESTION: ("question", "options"),
}
_MCP_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "fake", "version": "1"},
}
_ONLY_LOOPBACK = "A fake reaches only 127.0.0.1."


class ToolUse(NamedTuple):
    id: str
    tool: str
    arguments: Json
    # The call as the client is shown it, and as a permission rule matches it.
    shown: str


class ToolOutcome(NamedTuple):
    succeeded: bool
    output: str


class FakeTools(Overridable):
    """The tools of one turn."""

    # The process groups of finished commands, in which a job may still run.
    jobs: ClassVar[list[int]] = []

    def __init__(self, fake: Personality, conversation: FakeConversation) -> None:
        self.fake = fake
        self.conversation = conversation
        self.mcp = FakeMcpClient(fake)
        # Whether the turn has stopped waiting for a command.
        self.stopped = False
        self._running: int | None = None

    def declared(self) -> list[Json]:
        """The tools as a request names them."""
        functions: list[Json] = [_SHELL_TOOL]
        for name, keys in self._beside_shell().items():
            properties = {key: {"type": "array" if key == "options" else "string"} for key in keys}
            schema = {"type": "object", "properties": properties, "required": keys}
            functions.append({"name": name, "parameters": schema})
        return [{"type": "function", "function": function} for function in functions]

    def mcp_tools(self) -> list[str]:
        return list(self.mcp.servers)

    def parse(self, call: Json) -> ToolUse:
        """A call of any other name is taken for one of the shell."""
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        if name not in self._beside_shell():
            return ToolUse(call["id"], SHELL, arguments, arguments["command"])
        if name == "read_file" and not isinstance(arguments["path"], str):
            raise TypeError("a path is text")
        return ToolUse(call["id"], name, arguments, f"{name} {json.dumps(arguments)}")

    def use(self, use: ToolUse) -> ToolOutcome:
        cwd, arguments = self.conversation.cwd, use.arguments
        match use.tool:
            case "shell":
                return self.run_command(use.shown, cwd)
            case "read_file":
                output = self.read_file(Path(cwd, arguments["path"]))
            case "write_file":
                Path(cwd, arguments["path"]).write_text(arguments["content"])
                output = "Done."
            case "edit_file":
                path = Path(cwd, arguments["path"])
                output = self.edit_file(path, arguments["old_text"], arguments["new_text"])
            case "fetch":
                output = _fetch(arguments["url"])
            case _:
                output = self.mcp.call(use.tool, arguments)
        return ToolOutcome(True, output)

    def read_file(self, path: Path) -> str:
        return path.read_text()

    def edit_file(self, path: Path, old: str, new: str) -> str:
        path.write_text(path.read_text().replace(old, new))
        return "Done."

    def shell(self) -> list[str]:
        return ["/bin/sh", "-c"]

    def run_command(self, command: str, cwd: str) -> ToolOutcome:
        """A command gets a process group of its own, so that all of it can be stopped."""
        from subprocess import DEVNULL, PIPE, STDOUT, Popen

        argv = [*self.shell(), command]
        process = Popen(
            argv, cwd=cwd, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )
        self._running = process.pid
        if self.stopped:
            self.kill(process.pid)
        outcome: list[ToolOutcome] = []

        def wait() -> None:
            output = process.communicate()[0].decode(errors="replace")
            status, self._running = process.returncode, None
            self.note_job(process.pid)
            outcome.append(ToolOutcome(status == 0, f"{output}\nExit code: {status}"))

        waiter = threading.Thread(target=wait, daemon=True)
        waiter.start()
        while waiter.is_alive() and not self.stopped:
            waiter.join(0.02)
        return outcome[0] if outcome else ToolOutcome(False, "Cancelled.")

    def note_job(self, group: int) -> None:
        """An empty group is not noted, since its number may be given out again."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, 0)
            self.jobs.append(group)

    def stop(self) -> None:
        self.stopped = True
        if group := self._running:
            self.kill(group)

    def kill(self, group: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)

    def _beside_shell(self) -> dict[str, tuple[str, ...]]:
        if not self.fake.data.get("tools"):
            return {}
        return _PARAMETERS | dict.fromkeys(self.mcp_tools(), ())


class FakeMcpClient(Overridable):
    """The process's side of the MCP servers that the client has passed, on stdio or on HTTP."""

    # By the names of their tools.
    servers: ClassVar[dict[str, Json]] = {}

    def __init__(self, fake: Personality) -> None:
        self.fake = fake

    def take(self, servers: list[Json]) -> None:
        for server in servers:
            if self.fake.data.get("tools") and server not in self.servers.values():
                self.connect(server)

    def connect(self, server: Json) -> None:
        self.servers.update({tool["name"]: server for tool in self.list_tools(server)})

    def list_tools(self, server: Json) -> Json:
        return _ask_mcp(server, "tools/list", {})["tools"]

    def call(self, tool: str, arguments: Json) -> str:
        params = {"name": tool, "arguments": arguments}
        return json.dumps(_ask_mcp(self.servers[tool], "tools/call", params))


def _ask_mcp(server: Json, method: str, params: Json) -> Json:
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": _MCP_GREETING},
        {"method": "notifications/initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    if "url" not in server:
        import subprocess

        argv, said = [server["command"], *server["args"]], b"\n".join([*lines, b""])
        answers = subprocess.run(argv, input=said, capture_output=True, check=False).stdout
        return json.loads(answers.splitlines()[-1])["result"]
    from urllib.request import Request, urlopen

    if not server["url"].startswith("http://127.0.0.1:"):
        raise Failure(_ONLY_LOOPBACK)
    for line in lines:
        with urlopen(Request(server["url"], line, {"Content-Type": "application/json"})) as reply:
            answer = reply.read()
    return json.loads(answer)["result"]


def _fetch(address: str) -> str:
    url = urlsplit(address)
    if url.hostname != "127.0.0.1":
        return _ONLY_LOOPBACK
    with socket.create_connection((url.hostname, url.port or 80)) as connection:
        connection.sendall(f"GET {url.path} HTTP/1.0\r\n\r\n".encode())
        return connection.recv(65536).decode(errors="replace")
