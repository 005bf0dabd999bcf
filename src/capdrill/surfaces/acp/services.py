"""What an ACP client may offer its agent: files and terminals, both inside the sandbox."""

import shlex
import signal
import threading
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import Json, dig, objects
from capdrill.sandbox.peer import METHOD_NOT_FOUND, Peer
from capdrill.sandbox.process import Command, Process
from capdrill.surfaces.kit.context import LaunchContext

INVALID_PARAMS = -32602


@dataclass(frozen=True)
class _Terminal:
    process: Process
    lines: list[str]

    @property
    def exit(self) -> Json:
        if (status := self.process.status) is None:
            return None
        if status < 0:
            return {"exitCode": None, "signal": signal.Signals(-status).name}
        return {"exitCode": status, "signal": None}


class ClientServices:
    def __init__(self, context: LaunchContext) -> None:
        self._context = context
        self._terminals: dict[str, _Terminal] = {}

    def serve(self, peer: Peer, request: dict[str, Json]) -> None:
        if request["method"].partition("/")[0] in self._context.config.client:
            # Waiting for a terminal must not hold up the agent's other messages.
            threading.Thread(target=self._answer, args=(peer, request), daemon=True).start()
        else:
            peer.refuse(request, METHOD_NOT_FOUND, "Method not found")

    def _answer(self, peer: Peer, request: dict[str, Json]) -> None:
        try:
            peer.respond(request, self._result(request["method"], request["params"]))
        except (OSError, KeyError, TypeError, ValueError, Inconclusive) as error:
            peer.refuse(request, INVALID_PARAMS, repr(error))

    def _result(self, method: str, params: dict[str, Json]) -> Json:
        match method:
            case "fs/read_text_file":
                lines = self._file(params["path"]).read_text("utf-8").splitlines(keepends=True)
                lines = lines[max((params.get("line") or 1) - 1, 0) :]
                return {"content": "".join(lines[: params.get("limit")])}
            case "fs/write_text_file":
                self._file(params["path"]).write_text(params["content"], "utf-8")
                return {}
            case "terminal/create":
                return {"terminalId": self._create(params)}
        terminal = self._terminals[params["terminalId"]]
        match method:
            case "terminal/output":
                output = "".join(f"{line}\n" for line in terminal.lines) + terminal.process.stderr
                return {"output": output, "truncated": False, "exitStatus": terminal.exit}
            case "terminal/wait_for_exit":
                self._context.journal.wait(lambda: terminal.process.ended, patience=3600)
                return terminal.exit
            case "terminal/kill" | "terminal/release":
                if not terminal.process.ended:
                    terminal.process.signal(signal.SIGKILL, group=True)
                return {}
        raise ValueError(method)

    def _file(self, inside: str) -> Path:
        """This runs outside the sandbox, so it reaches no further than the throwaway folder."""
        sandbox = self._context.sandbox
        path = (sandbox.root / Path(inside).relative_to(sandbox.inside(sandbox.root))).resolve()
        if not path.is_relative_to(sandbox.root):
            raise ValueError(f"{inside} is outside the workspace")
        return path

    def _create(self, params: dict[str, Json]) -> str:
        context, arguments = self._context, params.get("args")
        line = shlex.join([params["command"], *arguments]) if arguments else params["command"]
        env = {str(dig(v, "name")): str(dig(v, "value")) for v in objects(params.get("env"))}
        command = Command(
            f"terminal-{len(self._terminals) + 1}",
            ["sh", "-c", line],
            context.environment() | env,
            params.get("cwd") or context.sandbox.inside(context.workspace),
        )
        lines: list[str] = []
        process = Process(context.sandbox, context.journal, command, lines.append)
        process.close_input()
        self._terminals[command.name] = _Terminal(process, lines)
        return command.name
