"""The Agent Client Protocol, version 1. Every method is tried, whether advertised or not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from capdrill import __version__
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import INTERNAL_ERROR, Request
from capdrill.surfaces.acp.connection import AcpConnection, is_demanded
from capdrill.surfaces.acp.questions import answer_as_permission, filled_form
from capdrill.surfaces.acp.services import ClientServices
from capdrill.surfaces.acp.session import AcpSession, Extension, SessionKeys, end_by
from capdrill.surfaces.acp.settings import NONE
from capdrill.surfaces.cli import Cli
from capdrill.surfaces.kit import Can, Fields
from capdrill.surfaces.kit.config import QUESTIONS, Argv, Config, Profile
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import read_command
from capdrill.surfaces.kit.session import (
    Delivery,
    Driver,
    Grant,
    Listing,
    McpServer,
    RefusedSession,
    Session,
    paged,
)
from capdrill.surfaces.kit.surface import SERVER, given

_IDS = ("authenticate", "mode_option", "model_option")
CLIENT = {"name": "capdrill", "version": __version__}
# How long to wait for a new session's real mode, from an agent that has corrected one before.
ANNOUNCE_SECONDS = 1


@dataclass(frozen=True)
class Acp(SessionKeys):
    native: Cli | None = None
    # The id of a way to log in, where it cannot be told by itself, or "none".
    authenticate: str = ""

    KEYS = ("native", "steer", "allow", *_IDS)
    # What the client offers is the client's choice, so every target has these.
    PROFILES: ClassVar[Mapping[str, Profile]] = {
        "terminal": Profile("the client runs commands", Config(client=("terminal",))),
        "fs": Profile("the client reads and writes files", Config(client=("fs",))),
        "editor": Profile(
            "the client offers both terminal and fs", Config(client=("terminal", "fs"))
        ),
    }
    ADVICE = "Check that `command:` starts the agent's ACP server on stdio"
    HAS_HANDSHAKE = True

    @classmethod
    def read(cls, fields: Fields) -> Self:
        native = steer = None
        if "native" in fields:
            # The last two are let through so that `<<: *cli` can be used.
            keys = ("command", *Cli.KEYS, "install", "hooks")
            native = Cli.read(fields["native"].fields(keys, required=["command", "resume"]))
        if "steer" in fields:
            extension = fields["steer"].fields(("method", "params"), required=["method", "params"])
            steer = Extension(extension["method"].text(), extension["params"].data())
        ids = {key: fields[key].text().strip() for key in _IDS if key in fields}
        if "allow" in fields and not fields["allow"].is_mapping:
            fields["allow"].fail("expected a prompt's `_meta`, as keys and values")
        allow = fields["allow"].data() if "allow" in fields else None
        return cls(read_command(fields), native=native, steer=steer, allow=allow, **ids)

    def features(self) -> set[Can]:
        return {*SERVER, Can.SEND_IMAGE_URI, Can.ATTACH, *given({Can.USE_VENDOR_CLI: self.native})}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.acp import AcpDriver

        return AcpDriver(context, self)

    @property
    def vendor_cli(self) -> Cli | None:
        return self.native

    def for_live(self) -> Self:
        """A login by capdrill could replace the user's own."""
        return replace(self, authenticate=NONE)

    def behind(self, launcher: Argv) -> Self:
        native = self.native and self.native.behind(launcher)
        return replace(super().behind(launcher), native=native)


class AcpDriver(Driver):
    version = 1
    ways: tuple[str, ...] = ("load", "resume")
    embeds_files = True
    session_type = AcpSession

    def __init__(self, context: LaunchContext, launch: Acp) -> None:
        super().__init__(context)
        self.launch = launch
        self._sessions: dict[str, AcpSession] = {}
        self._corrects_modes = False
        self._services = ClientServices(context)
        command = context.command(launch.command, context.workspace, options=context.config.args)
        self.connection = AcpConnection(context, command, self.version, self._receive)
        self.processes.append(self.connection.peer.process)
        self.handshake = self.connection.greet(self._greeting(), launch.authenticate)

    def new_session(self, cwd: Path) -> Session:
        known = set(self._sessions)
        call = self.connection.request("session/new", self._place(cwd), self._adopt)
        # On a crowded machine an agent's own start can fail once, and no row is about that.
        if dig(call.error, "code") == INTERNAL_ERROR:
            call = self.connection.request("session/new", self._place(cwd), self._adopt)
        if not isinstance(name := self.connection.require(call).get("sessionId"), str):
            raise Inconclusive("the answer to session/new has no sessionId")
        if name in known:
            raise Inconclusive(
                f"it gave one id, {one_line(name, 60)!r}, to two sessions. "
                "Each session/new must answer with an id of its own"
            )
        session = self._sessions[name]
        if self._corrects_modes:
            self.context.journal.wait(lambda: session.announced, ANNOUNCE_SECONDS)
        return session

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        params = {"sessionId": session_id, **self._place(cwd)}
        call = self.connection.request(
            f"session/{way}", params, lambda got: self._adopt(got, session_id)
        )
        return self._sessions[session_id] if call.succeeded else self._refused(call)

    def fork(self, session_id: str, cwd: Path) -> Session:
        def adopt(answer: Json) -> None:
            if dig(answer, "sessionId") != session_id:
                self._adopt(answer)

        call = self.connection.request(
            "session/fork", {"sessionId": session_id, **self._place(cwd)}, adopt
        )
        clone = dig(call.result, "sessionId")
        if not call.succeeded:
            return self._refused(call)
        if not isinstance(clone, str) or clone == session_id:
            return RefusedSession(Delivery().end(Ending.ERROR, "session/fork gave no new id"))
        return self._sessions[clone]

    def sessions(self) -> Listing:
        def page(cursor: Json) -> tuple[Listing, Json]:
            call = self.connection.request("session/list", {"cursor": cursor} if cursor else {})
            if call.answer and call.error is not None and not is_demanded(call):
                return Listing((), call.answer.seq, call.complaint), None
            answer = self.connection.require(call)
            assert call.answer
            ids = [str(each.get("sessionId")) for each in objects(answer.get("sessions"))]
            return Listing(ids, call.answer.seq), answer.get("nextCursor")

        return paged(page)

    def shows(self, message: Json) -> dict[str, bool]:
        """An editor renders only the protocol's own updates, each as what it says it is."""
        is_update = dig(message, "method") == "session/update"
        update = dig(message, "params", "update") if is_update else {}
        kind = str(dig(update, "sessionUpdate"))
        if kind.startswith(("agent_message", "agent_thought")):
            return {"reasoning" if "thought" in kind else "text_deltas": False}
        if not kind.startswith(("tool_call", "terminal")):
            return {}
        content = dig(update, "content")
        types = [
            it.get("type") for it in objects(content if isinstance(content, list) else [content])
        ]
        # The client has the output of a terminal of its own.
        has_output = "terminal" in types and "terminal" in self.context.config.client
        diff = {"file_changes": True} if "diff" in types else {}
        return {"tool_calls": True, "tool_results": has_output} | diff

    def stray_output(self) -> list[tuple[int, str]]:
        return self.lines_outside_protocol()

    def _greeting(self) -> Json:
        fs, terminal = (
            ("fs" in self.context.config.client),
            ("terminal" in self.context.config.client),
        )
        offers: dict[str, Json] = {
            "fs": {"readTextFile": fs, "writeTextFile": fs},
            "terminal": terminal,
        }
        offers |= self._forms()
        return {"protocolVersion": 1, "clientInfo": CLIENT, "clientCapabilities": offers}

    def _forms(self) -> dict[str, Json]:
        return {"elicitation": {"form": {}}} if QUESTIONS in self.context.config.client else {}

    def _place(self, cwd: Path) -> dict[str, Json]:
        servers = [{"name": each.name, **self._server(each)} for each in self.mcp_servers]
        return {"cwd": self.context.sandbox.inside(cwd), "mcpServers": servers, **self._system()}

    def _system(self) -> dict[str, Json]:
        """Unless the agent advertises the protocol's field, it gets Claude's extension too."""
        if not (text := self.system_text):
            return {}
        field = {"systemPrompt": {"mode": "append", "content": [{"type": "text", "text": text}]}}
        places = (("agentCapabilities", "sessionCapabilities"), ("capabilities", "session"))
        if any(dig(self.handshake, *place, "systemPrompt") is not None for place in places):
            return field
        return field | {"_meta": {"systemPrompt": {"append": text}}}

    def _server(self, server: McpServer) -> dict[str, Json]:
        if server.url:
            return {"type": "http", "url": server.url, "headers": []}
        return server.program | {"env": []} | ({"type": "stdio"} if self.version > 1 else {})

    def _refused(self, call: Request) -> RefusedSession:
        if is_demanded(call):
            raise Inconclusive(self.connection.complaint(call))
        return RefusedSession(end_by(Delivery(), call))

    def _adopt(self, opened: Json, session_id: Json = None) -> None:
        if isinstance(name := session_id or dig(opened, "sessionId"), str):
            self._sessions[name] = self.session_type(
                self.connection, self.launch, name, opened, lambda: self.allowing
            )

    def _receive(self, message: dict[str, Json], event: Event) -> None:
        params = message.get("params")
        if message["method"] == "session/update":
            session = self._sessions.get(str(dig(params, "sessionId")))
            if session and isinstance(update := dig(params, "update"), dict):
                session.updated(update, event)
                self._corrects_modes |= session.announced
        elif "id" not in message:
            return
        elif message["method"] == "session/request_permission":
            self.questions.append(event.seq)
            if self.answering:
                answer = {"outcome": self._decide(objects(dig(params, "options")))}
                answer |= answer_as_permission(params, self.user_answer)
                self.connection.peer.respond(message, answer)
            else:
                self.connection.unanswered.append(message)
        elif message["method"] == "elicitation/create" and self.user_answer:
            form = filled_form(dig(params, "requestedSchema"), self.user_answer)
            self.connection.peer.respond(message, {"action": "accept", "content": form})
        else:
            self._services.serve(self.connection.peer, message)

    def _decide(self, options: list[dict[str, Json]]) -> Json:
        # Never "reject always": the next command must be asked about in its own right.
        allows = ("allow_always", "allow_once") if self.always else ("allow_once", "allow_always")
        for kind in allows if self.allowing else ("reject_once",):
            # Of several answers that last, the one that says "always" is meant.
            own = [option for option in options if option.get("kind") == kind]
            if option := max(
                own, key=lambda it: "always" in str(it.get("name")).lower(), default=None
            ):
                if self.allowing:
                    self.grants.append(Grant(str(option.get("name")), kind == "allow_always"))
                return {"outcome": "selected", "optionId": option.get("optionId")}
        return {"outcome": "cancelled"}


SURFACE = Acp
