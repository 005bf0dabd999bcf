"""Follows a history event by event, in bounded memory, and keeps the state of each session.

- A request says what the client wants, and only its answer makes that so.
- A signal, a hangup, a cancel or an exit cuts off the calls that are open in that process.
- What an agent replays while it reopens a session is its version of the past, and settles nothing.
- A record that is missing or unreadable counts against every session that it may belong to.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore import messages
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.gaps import NO_MESSAGE
from capdrill.restore.messages import Steered, steered
from capdrill.restore.protocols import in_acp_words
from capdrill.restore.protocols.acp_words import WITHDRAW, Trouble
from capdrill.restore.records import Connection, Input
from capdrill.restore.services import WRITING, Services
from capdrill.restore.session import COMPLETED, RecordedSession

_REOPENING = ("session/load", "session/resume")
_HARMLESS_SIGNALS = ("SIGWINCH", "SIGCONT", "SIGSTOP")


@dataclass
class _Request:
    """What the answer to a request will be needed for."""

    method: str
    session: RecordedSession | None
    input: Input | None = None
    choice: tuple[str, str | None] | None = None
    endpoint: str | None = None
    folder: str | None = None
    title: str | None = None


class Ledger:
    def __init__(self, events: Iterable[Event]) -> None:
        # The most recently used session comes last.
        self.sessions: dict[str, RecordedSession] = {}
        self.forgotten_writes = 0
        self.gap: str | None = None
        # A drill has one workspace, so its WORKSPACE events name no session.
        self._shared_workspace: Mapping[str, Json] | None = None
        self._connections: dict[str, Connection] = {}
        self._requests: dict[tuple[str, str], _Request] = {}
        self._services = Services()
        self._replaying: dict[tuple[str, RecordedSession], None] = {}
        self._at: str | None = None
        self._place = 0
        for event in in_acp_words(events):
            self._place += 1
            self._take(event)

    def find(self, session_id: str | None) -> RecordedSession | None:
        """A session by its id; with none, the one that was last given input or reopened."""
        if session_id is not None:
            return self.sessions.get(identity(session_id))
        own = [session for session in self.sessions.values() if not session.parent]
        used = [session for session in own if session.inputs_sent or session.settings.just_reopened]
        return (used or own)[-1] if own else None

    def unanswered_acts(self, session: RecordedSession | None) -> list[str]:
        """What the client had the agent do outside a turn, in the session's processes or in all."""
        return [
            " ".join(filter(None, [request.method.lstrip("_"), request.title]))
            for (process, _), request in self._requests.items()
            if messages.may_act(request.method) and not request.input
            if session is None or process in (*session.processes, session.owner.process)
        ]

    def workspace_of(self, session: RecordedSession | None) -> Mapping[str, Json] | None:
        return (session.workspace if session else None) or self._shared_workspace

    def folder_of(self, session: RecordedSession | None) -> Path | None:
        """Where the session works now, which a reopening may have moved since its last turn."""
        if session and session.reopened_in and session.reopened_in[0] is session.owner:
            folder = Path(session.owner.folder or "", session.reopened_in[1])
            return folder if folder.is_absolute() else None
        then = self.workspace_of(session) or {}
        path = then.get("path") or then.get("worktree")
        return Path(path) if isinstance(path, str) else None

    def _take(self, event: Event) -> None:
        data = event.data
        self._at = short(data.get("at"))
        match event.kind:
            case Kind.TO_AGENT | Kind.FROM_AGENT:
                take = self._from_client if event.kind is Kind.TO_AGENT else self._from_agent
                message = data.get("message")
                for part in message if isinstance(message, list) else [message]:
                    if messages.is_message(part):
                        take(self._connection(data), part)
                    else:
                        self._unreadable(self._connection(data), messages.names_a_session(part))
            case Kind.STDOUT | Kind.KEYS:
                text = str(data.get("text"))
                self._unreadable(self._connection(data), "{" in text or data.get("cut") is True)
            case Kind.START:
                self._start(data)
            case Kind.SIGNAL if data.get("signal") not in _HARMLESS_SIGNALS:
                self._cut(self._connection(data), f"signal {short(data.get('signal'))}")
            case Kind.HANGUP:
                self._cut(self._connection(data), "the client's hangup")
            case Kind.EXIT:
                connection = self._connection(data)
                connection.alive = False
                for session in self.sessions.values():
                    if connection in session.holders:
                        if session.in_turn and connection is session.owner:
                            session.active_at = self._place
                        session.release(connection, "the agent's exit")
            case Kind.TURN | Kind.TURN_END:
                self._plain_turn(event)
            case Kind.WORKSPACE if "session" not in data:
                self._shared_workspace = data
            case Kind.WORKSPACE:
                self._note_workspace(data)
            case Kind.GAP if "only" in data:
                tap = self._connection({"process": data["only"]})
                for session in self.sessions.values():
                    if tap in session.holders or tap.process in session.processes:
                        session.gaps.garble(short(data.get("reason")) or "records are missing")
            case Kind.GAP:
                self.gap = short(data.get("reason")) or "records are missing"
                for session in self.sessions.values():
                    session.gaps.lose(self.gap, data.get("torn") is True and not session.in_turn)

    def _unreadable(self, connection: Connection, may_hide_a_message: bool) -> None:
        """A gap in this process's sessions. A banner before it has any is none."""
        if connection.plain:
            return
        if may_hide_a_message:
            connection.garbled = NO_MESSAGE
        for session in self.sessions.values():
            if connection in session.holders or (connection.process, session) in self._replaying:
                if may_hide_a_message:
                    session.gaps.garble(NO_MESSAGE)
                    session.active_at = self._place
                else:
                    session.gaps.chatter_after = session.inputs_sent

    def _note_workspace(self, data: Mapping[str, Json]) -> None:
        if session := self.sessions.get(identity(data["session"])):
            session.workspace = data

    def _start(self, data: Mapping[str, Json]) -> None:
        earlier = self._connections.pop(identity(data.get("process")), None)
        connection = self._connection(data)
        connection.started_at = self._place
        connection.plain = bool(earlier and earlier.plain)
        connection.alive = data.get("running") is not False
        connection.folder = messages.folder_in(data.get("cwd"))
        argv = data.get("argv")
        connection.program = short(argv[0]) if isinstance(argv, list) and argv else None
        connection.parties = {
            "provider": connection.program,
            "client": short(data.get("client")),
            "endpoint": short(data.get("endpoint")),
        }

    def _cut(self, connection: Connection, cause: str) -> None:
        for session in self.sessions.values():
            if connection in session.holders or connection.process in session.processes:
                session.root.calls.cut(connection.process, cause)

    def _cancel(self, connection: Connection, session: RecordedSession) -> None:
        session.cancel(connection)
        for other in self.sessions.values():
            if other.stray and other.owner is connection:
                other.calls.cut(connection.process, "a cancel")

    def _stray(self, session_id: Json, connection: Connection) -> RecordedSession:
        """A session that the agent names first may be a subagent's, in a turn being cut off."""
        session = self._session(session_id, connection)
        for other in self.sessions.values():
            if (cause := other.calls.cut_in_force(connection.process, True)) and other.in_turn:
                session.calls.cut(connection.process, cause)
        return session

    def _connection(self, data: Mapping[str, Json]) -> Connection:
        process = identity(data.get("process"))
        connection = self._connections.get(process) or Connection(process)
        keep(self._connections, process, connection)
        return connection

    def _session(self, session_id: Json, connection: Connection) -> RecordedSession:
        key = identity(session_id)
        if key not in self.sessions:
            session = RecordedSession(short(session_id), connection)
            # Its beginning may be among the lost records.
            session.gaps.lost = self.gap or connection.garbled
            if dropped := keep(self.sessions, key, session):
                self.forgotten_writes += dropped.calls.unresolved_writes()
        return self.sessions[key]

    def _from_client(self, connection: Connection, message: Mapping[str, Json]) -> None:
        key = connection.process, identity(message.get("id"))
        method, params = message.get("method"), message.get("params")
        if not isinstance(method, str):
            self._services.answer(connection.process, message)
            return
        session_id = dig(params, "sessionId")
        if method == WITHDRAW:
            self.sessions.pop(identity(session_id), None)
            return
        if method in tuple(Trouble):
            if troubled := self.sessions.get(identity(session_id)):
                troubled.note(Trouble(method), short(dig(params, "what")))
            return
        session = None if session_id is None else self._session(session_id, connection)
        if session:
            session.claimed = True
        request = _Request(
            method[:100],
            session,
            endpoint=messages.host_in(dig(params, "baseUrl")),
            folder=messages.folder_in(dig(params, "cwd")),
            title=short(dig(params, "title")),
        )
        if method == "initialize":
            info = dig(params, "clientInfo") or dig(params, "info")
            if name := short(dig(info, "name")):
                connection.parties["client"] = name
        elif method == "$/cancel_request":
            earlier = self._requests.get((key[0], identity(dig(params, "requestId"))))
            if earlier and earlier.session and earlier.input:
                self._cancel(connection, earlier.session)
        elif session:
            self._about_session(connection, session, request, message)
        if "id" in message:
            keep(self._requests, key, request)

    def _about_session(
        self, connection: Connection, session: RecordedSession, request: _Request, message: Json
    ) -> None:
        method, params = request.method, message["params"]
        if method in ("session/cancel", "session/close"):
            self._cancel(connection, session)
        elif method == "tool_call/cancel":
            session.root.calls.cut_one(connection.process, params.get("toolCallId"))
        elif method in _REOPENING:
            session.reopen_failure = f"{method} got no answer"
            keep(self._replaying, (connection.process, session), None)
            keep(self.sessions, identity(params["sessionId"]), session)
        elif method == "session/prompt" or (method.startswith("_") and params.get("prompt")):
            text, named = messages.prompt_text(params.get("prompt")), params.get("messageId")
            request.input = session.send(connection, named or message.get("id"), text, self._at)
            request.input.id_of = "message" if named else "request"
            request.input.steering = method != "session/prompt"
            session.began_at = session.active_at = self._place
            keep(self.sessions, identity(params["sessionId"]), session)
        elif choice := session.settings.choice(method, params):
            session.settings.asked.add(choice[0])
            request.choice = choice

    def _from_agent(self, connection: Connection, message: Mapping[str, Json]) -> None:
        key = connection.process, identity(message.get("id"))
        method, params = message.get("method"), message.get("params")
        if method is None:
            if request := self._requests.pop(key, None):
                self._answer(connection, request, message)
            return
        session_id = dig(params, "sessionId")
        session = self.sessions.get(identity(session_id))
        if method == "_auth/status_update":
            connection.parties["account"] = short(dig(params, "authStatus", "label"))
        elif method in ("session/update", "session/request_permission", *WRITING):
            session = session or self._stray(session_id, connection)
            if session.root.in_turn:
                session.root.active_at = self._place
            if isinstance(update := dig(params, "update"), dict):
                self._update(connection, session, update)
            elif call := dig(params, "toolCall") or dig(params, "subject", "toolCall"):
                for fields in objects([call]):
                    session.report_call(connection.process, fields)
        if method != "session/update" or "id" in message:
            self._services.ask(connection.process, session, message)

    def _update(
        self, connection: Connection, session: RecordedSession, update: dict[str, Json]
    ) -> None:
        name = update.get("sessionUpdate")
        if name in ("current_mode_update", "config_option_update"):
            session.settings.report(update)
        elif name in ("subagent_update", "subagent_spawned"):
            child_id = update.get("subagentSessionId") or update.get("sessionId")
            session.adopt(self._session(child_id, connection))
        elif (connection.process, session.root) not in self._replaying:
            if session.parent:
                session.report_work(connection.process, update)
            else:
                session.update(connection.process, update, self._at)

    def _answer(
        self, connection: Connection, request: _Request, message: Mapping[str, Json]
    ) -> None:
        session, result = request.session, message.get("result")
        error = None
        if message.get("error") is not None or "result" not in message:
            error = f"an error: {short(dig(message, 'error', 'message'))}"
        if session and request.method in _REOPENING:
            self._replaying.pop((connection.process, session), None)
            if error:
                session.reopen_failure = f"{request.method} ended in {error}"
            else:
                session.open(connection, request.folder)
                session.settings.report(result)
        elif session and request.input:
            self._prompt_answered(session, request.input, result, error)
        elif session and request.choice:
            session.settings.asked.discard(request.choice[0])
            if not error:
                session.settings.choose(*request.choice, result)
        elif not error:
            self._granted(connection, request, result)

    def _granted(self, connection: Connection, request: _Request, result: Json) -> None:
        match request.method, request.session:
            case "initialize", _:
                messages.note_agent(connection, result)
            case "session/new" | "session/fork", _:
                self._create(connection, result, request.folder)
            case "providers/set", _:
                connection.parties["endpoint"] = request.endpoint
            case "session/close", RecordedSession() as session:
                session.release(connection, "session/close")
            case "session/delete", RecordedSession() as session:
                session.reopen_failure = "the session was deleted"

    def _create(self, connection: Connection, result: Json, folder: str | None) -> None:
        key = identity(dig(result, "sessionId"))
        earlier = self.sessions.get(key)
        if earlier and earlier.owner is not connection:
            # An agent that counts from 1 in each process gives the same id to another session.
            self.sessions[f"{key} {earlier.owner.process}"] = self.sessions.pop(key)
        session = self._session(dig(result, "sessionId"), connection)
        session.gaps.lost, session.claimed, session.folder = None, True, folder
        session.settings.report(result)

    def _prompt_answered(
        self, session: RecordedSession, sent: Input, result: Json, error: str | None
    ) -> None:
        stop_reason = short(dig(result, "stopReason"))
        if sent.steering and (not stop_reason or dig(result, "outcome") is not None):
            session.steer(sent, Steered.UNCERTAIN if error else steered(result))
        elif error and session.owner.surface not in ("acp", None):
            sent.waiting = False
        elif error or stop_reason:
            if not error and stop_reason != "cancelled":
                session.accept(sent)
            session.end_turn([sent], error or str(stop_reason), self._at)
        elif message_id := short(dig(result, "messageId")):
            sent.id, sent.id_of = message_id, "message"
            session.accept(sent)
        else:
            session.end_turn([sent], "an answer without a stop reason", self._at)

    def _plain_turn(self, event: Event) -> None:
        """A turn on a surface without JSON-RPC. A new session has no id until its turn ends."""
        connection, session_id = self._connection(event.data), event.data.get("session")
        connection.plain, unnamed = True, identity(connection.process)
        if session_id and unnamed in self.sessions:
            named = self.sessions.setdefault(identity(session_id), self.sessions.pop(unnamed))
            named.id = short(session_id)
        session = self._session(session_id or connection.process, connection)
        session.id, session.claimed = short(session_id), True
        if event.kind is Kind.TURN:
            session.open(connection)
            sent = session.send(connection, event.seq, short(event.data.get("prompt")), self._at)
            sent.id_of = "event"
            keep(self.sessions, identity(session_id or connection.process), session)
            return
        # A headless CLI has exited by now, which made its turn look cut off.
        inputs = [sent for sent in session.unfinished if sent.process == connection.process]
        ending = short(event.data.get("ending")) or "no stated ending"
        session.end_turn(inputs, COMPLETED if ending == "completed" else ending, self._at)
