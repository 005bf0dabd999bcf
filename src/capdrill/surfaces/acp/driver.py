"""An ACP client. Every method is tried, whether advertised or not."""

from collections.abc import Callable
from pathlib import Path

from capdrill import __version__
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import INTERNAL_ERROR, Peer, Request
from capdrill.surfaces.acp import Acp
from capdrill.surfaces.acp.login import Login, is_demanded
from capdrill.surfaces.acp.services import ClientServices
from capdrill.surfaces.acp.session import AcpSession, end_by
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import (
    Delivery,
    Driver,
    Grant,
    Listing,
    McpServer,
    Refusal,
    RefusedSession,
    Session,
    paged,
)

CLIENT = {"name": "capdrill", "version": __version__}
# How long to wait for a new session's real mode, from an agent that has corrected one before.
ANNOUNCE_SECONDS = 1


class AcpDriver(Driver):
    version = 1
    ways: tuple[str, ...] = ("load", "resume")
    embeds_files = True
    login_method = "authenticate"
    session_type = AcpSession

    def __init__(self, context: LaunchContext, launch: Acp) -> None:
        super().__init__(context)
        self.launch = launch
        self._sessions: dict[str, AcpSession] = {}
        self._corrects_modes = False
        self._services = ClientServices(context)
        command = context.command(launch.command, context.workspace, options=context.config.args)
        self.peer = Peer(context.sandbox, context.journal, command, self._receive)
        self.processes.append(self.peer.process)
        self._login = Login({}, "")
        self.handshake = self._require(self.request("initialize", self._greeting()))
        spoken = dig(self.handshake, "protocolVersion")
        if spoken is not None and str(spoken) != str(self.version):
            raise Inconclusive(f"asked for ACP version {self.version}, the agent chose {spoken}")
        self._login = Login(self.handshake, launch.authenticate)
        if self._login.named:
            call = self.request(self.login_method, {"methodId": self._login.named})
            if not call.succeeded:
                raise Inconclusive(call.complaint + self._login.on_offer())

    def new_session(self, cwd: Path) -> Session:
        known = set(self._sessions)
        call = self.request("session/new", self._place(cwd), self._adopt)
        # On a crowded machine an agent's own start can fail once, and no row is about that.
        if dig(call.error, "code") == INTERNAL_ERROR:
            call = self.request("session/new", self._place(cwd), self._adopt)
        if not isinstance(name := self._require(call).get("sessionId"), str):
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
        call = self.request(f"session/{way}", params, lambda got: self._adopt(got, session_id))
        return self._sessions[session_id] if call.succeeded else self._refused(call)

    def fork(self, session_id: str, cwd: Path) -> Session:
        def adopt(answer: Json) -> None:
            if dig(answer, "sessionId") != session_id:
                self._adopt(answer)

        call = self.request("session/fork", {"sessionId": session_id, **self._place(cwd)}, adopt)
        clone = dig(call.result, "sessionId")
        if not call.succeeded:
            return self._refused(call)
        if not isinstance(clone, str) or clone == session_id:
            return RefusedSession(Delivery().end(Ending.ERROR, "session/fork gave no new id"))
        return self._sessions[clone]

    def sessions(self) -> Listing:
        def page(cursor: Json) -> tuple[Listing, Json]:
            call = self.request("session/list", {"cursor": cursor} if cursor else {})
            if call.answer and call.error is not None and not is_demanded(call):
                return Listing((), call.answer.seq, call.complaint), None
            answer = self._require(call)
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

    def begin(self, method: str, params: Json, on_answer: Callable[[Request], object]) -> None:
        """If the agent demands a login, it gets each that needs nobody, and is asked again."""

        def answered(call: Request) -> None:
            if not (is_demanded(call) and self._login.left):
                on_answer(call)
                return
            name = self._login.left.pop(0)

            def logged_in(login: Request) -> None:
                self._login.tried(name, login)
                self.begin(method, params, on_answer)

            self.peer.begin(self.login_method, {"methodId": name}, logged_in)

        self.peer.begin(method, params, answered)

    def request(
        self, method: str, params: Json, then: Callable[[Json], object] = lambda _: None
    ) -> Request:
        """`then` gets a result before the next message is read, so no update can overtake it."""
        answered: list[Request] = []

        def take(call: Request) -> None:
            if call.succeeded:
                then(call.result)
            answered.append(call)

        self.begin(method, params, take)
        self.peer.wait(method, lambda: answered, self.context.patience)
        return answered[0] if answered else Request(method)

    def complaint(self, call: Request) -> str:
        return call.complaint + (self._login.on_offer() if is_demanded(call) else "")

    def _greeting(self) -> Json:
        fs, terminal = (
            ("fs" in self.context.config.client),
            ("terminal" in self.context.config.client),
        )
        offers = {"fs": {"readTextFile": fs, "writeTextFile": fs}, "terminal": terminal}
        return {"protocolVersion": 1, "clientInfo": CLIENT, "clientCapabilities": offers}

    def _place(self, cwd: Path) -> dict[str, Json]:
        servers = [{"name": each.name, **self._server(each)} for each in self.mcp_servers]
        return {"cwd": self.context.sandbox.inside(cwd), "mcpServers": servers}

    def _server(self, server: McpServer) -> dict[str, Json]:
        if server.url:
            return {"type": "http", "url": server.url, "headers": []}
        return server.program | {"env": []} | ({"type": "stdio"} if self.version > 1 else {})

    def _require(self, call: Request) -> dict[str, Json]:
        if call.answer is None:
            raise Inconclusive(f"{call.complaint}; {self.peer.last_words()}")
        if call.error is not None:
            raise (Inconclusive if is_demanded(call) else Refusal)(self.complaint(call))
        if not isinstance(call.result, dict):
            raise Inconclusive(f"{call.method} returned no object")
        return call.result

    def _refused(self, call: Request) -> RefusedSession:
        if is_demanded(call):
            raise Inconclusive(self.complaint(call))
        return RefusedSession(end_by(Delivery(), call))

    def _adopt(self, opened: Json, session_id: Json = None) -> None:
        if isinstance(name := session_id or dig(opened, "sessionId"), str):
            self._sessions[name] = self.session_type(self, name, opened)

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
                outcome = self._decide(objects(dig(params, "options")))
                self.peer.respond(message, {"outcome": outcome})
        else:
            self._services.serve(self.peer, message)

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
