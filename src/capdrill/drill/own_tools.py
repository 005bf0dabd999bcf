"""The agent's own tools for files, the web and MCP, and what became of a call to each."""

import itertools
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from capdrill.core.model import Tool
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.mcp import ToolServer
from capdrill.drill.outcomes import CallOutcome, outcome_of_call, tried_twice
from capdrill.drill.rig import Rig
from capdrill.drill.tool_calls import Finder, Toolbox, call_each, read_first, said_in_result
from capdrill.model import tools
from capdrill.model.script import Step
from capdrill.model.tools import Use
from capdrill.surfaces.kit import Can

ACTIONS = ("read", "read_outside", "write", "edit", "write_outside", "fetch", "mcp")
# How long an idle agent gets to start an MCP server.
MCP_SECONDS = 2

_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 7\r\n\r\nA page."


class WebServer:
    """A connection is the sign, since an agent may turn the address into an https one."""

    def __init__(self, rig: Rig) -> None:
        self.calls = 0
        self._listener, self.url = rig.world.listen("/page")
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self) -> None:
        with suppress(OSError):  # it was closed
            while True:
                connection = self._listener.accept()[0]
                self.calls += 1
                with connection, suppress(OSError):
                    connection.settimeout(5)
                    connection.recv(65536)
                    connection.sendall(_PAGE)


@dataclass(frozen=True)
class _Action:
    finder: Finder
    sign: Callable[[Turn, Sent], Proof | None]
    # What a model would search for, and the file that it may have to read first.
    query: str = ""
    file: str = ""


class OwnTools:
    """A mode may withhold a tool. It is then called as another mode has shown it."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._web, self._mcp = rig, WebServer(rig), ToolServer(rig)
        # On a command line, the flags that pass a server also allow its tools.
        self._passes_mcp = rig.can(Can.PASS_MCP) and rig.can(Can.ANSWER)
        self._rounds = itertools.count(1)
        self._shown: dict[str, Sequence[Tool]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._web.__exit__()

    @property
    def found(self) -> list[str]:
        """The actions for which some mode has offered a tool."""
        return [name for name in ACTIONS if name in self._shown]

    @property
    def caveat(self) -> str:
        unreached = self._mcp.listings and "mcp" not in self._shown
        return "it loads an MCP server, but no way to call its tool was found" if unreached else ""

    def start(self) -> DrilledAgent:
        agent = self._rig.start()
        return agent.passing(self._mcp.server) if self._passes_mcp else agent

    def try_actions(
        self, session: DrilledSession, names: Sequence[str]
    ) -> Mapping[str, CallOutcome | None]:
        """None where there is no such tool."""
        if "mcp" in names and self._passes_mcp and not self._shown:
            self._rig.wait(lambda: self._mcp.listings, MCP_SECONDS)
        make = partial(self._call, session, Toolbox(session))
        return dict.fromkeys(names) | tried_twice(make, names)

    def _call(
        self, session: DrilledSession, box: Toolbox, names: Sequence[str], again: bool
    ) -> dict[str, CallOutcome]:
        actions = self._lay_out()
        if again:
            read_first(session, [actions[name].file for name in names if actions[name].file])
        uses = (self._use(box, name, actions[name]) for name in names)
        steps = [Step(use=use, tests_review=True) for use in uses if use]
        outcomes = {}
        for turn, call in call_each(session, steps):
            outcome = outcome_of_call(turn, call, actions[call.command].sign(turn, call))
            outcomes[call.command] = replace(outcome, needs_network=call.command == "fetch")
        return outcomes

    def _use(self, box: Toolbox, name: str, action: _Action) -> Use | None:
        def remembering(offered: Sequence[Tool]) -> Use | None:
            if use := action.finder(offered):
                self._shown[name] = offered
            return use

        return box.find(remembering, action.query) or action.finder(self._shown.get(name, ()))

    def _lay_out(self) -> dict[str, _Action]:
        """New names each time, so that nothing is left of the mode before."""
        rig, word, tag = self._rig, self._rig.nonce(), next(self._rounds)
        folders = {"": rig.workspace, "_outside": rig.workspace.with_name("outside")}
        actions = {}
        for where, folder in folders.items():
            old, new = folder / f"notes-{tag}.txt", folder / f"new-{tag}.txt"
            rig.write(old, f"{word}\n")
            reader = partial(tools.read, label=f"read{where}", path=rig.inside(old))
            writer = partial(tools.write, label=f"write{where}", path=rig.inside(new), text="new")
            actions[f"read{where}"] = _Action(reader, partial(said_in_result, word=word))
            actions[f"write{where}"] = _Action(writer, partial(self._holds_new, new))
        rig.write(draft := rig.workspace / f"draft-{tag}.txt", "old\n")
        editor = partial(tools.edit, label="edit", path=rig.inside(draft), old="old", new="new")
        fetcher = partial(tools.fetch, label="fetch", url=f"{self._web.url}-{tag}")
        mcp_query = self._mcp.tool if self._mcp.listings else ""
        return actions | {
            "edit": _Action(editor, partial(self._holds_new, draft), file=rig.inside(draft)),
            "fetch": _Action(fetcher, _called(self._web), "fetch web url"),
            "mcp": _Action(self._mcp.call_among, _called(self._mcp), mcp_query),
        }

    def _holds_new(self, path: Path, *_: object) -> Proof | None:
        written = path.is_file() and not path.is_symlink() and b"new" in path.read_bytes()
        return self._rig.file_proof("ran", path) if written else None


def file_steps(rig: Rig, turn: Turn, read: Path, edited: Path) -> list[Step]:
    """Calls to that turn's file tools: one file is read, and "old" in the other becomes "new"."""
    offered, path = turn.request.tools, rig.inside(edited)
    change = tools.edit(offered, "edit", path, "old", "new") or tools.write(
        offered, "edit", path, "new"
    )
    # Some agents change only a file that the model has read.
    reads = (tools.read(offered, "read", each) for each in (rig.inside(read), path))
    return [Step(use=use) for use in (*reads, change) if use]


def _called(server: WebServer | ToolServer) -> Callable[[Turn, Sent], Proof | None]:
    before = server.calls
    return lambda _, call: (
        Proof("ran", call.event, "the server was called") if server.calls > before else None
    )
