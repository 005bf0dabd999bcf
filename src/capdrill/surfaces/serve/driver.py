"""The client of a server. There is no call to resume: a prompt just names the old session."""

import re
from pathlib import Path
from urllib.parse import quote

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import Driver, Grant, Listing, Session
from capdrill.surfaces.kit.template import fill
from capdrill.surfaces.serve import Serve
from capdrill.surfaces.serve.server import Response, Server
from capdrill.surfaces.serve.session import ServeSession

# Of the events about a session, these never ask anything. A turn's end is its prompt's response.
_NOTICES = re.compile(r"(message|session|todo|command)\..+|.+\.(replied|rejected|changed)")
# Questions for a person. With nobody at hand, a client declines them.
_DECLINED = {"question.asked": "question", "session.network.asked": "network"}


class ServeDriver(Driver):
    def __init__(self, context: LaunchContext, launch: Serve) -> None:
        super().__init__(context)
        self.launch = launch
        self._sessions: dict[str, ServeSession] = {}
        self._servers: dict[Path, Server] = {}
        self._streams: set[tuple[Server, str]] = set()
        self._server_in(context.workspace)

    def new_session(self, cwd: Path) -> Session:
        self._pass_mcp(server := self._server_in(cwd))
        return self._adopt(server, server.call("POST /session", {}))

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        self._pass_mcp(server := self._server_in(cwd))
        found = server.call(f"GET /session/{quote(session_id, safe='')}")
        if found.succeeded:
            return self._adopt(server, found)
        # What a client's prompt meets is the question, and it may fare otherwise than a look.
        session = self._sessions[session_id] = ServeSession(self, server, session_id, {})
        return session

    def fork(self, session_id: str, cwd: Path) -> Session:
        server = self._server_in(cwd)
        forked = server.call(f"POST /session/{quote(session_id, safe='')}/fork", {})
        # The session exists, so what is not found is the route.
        if forked.status in (404, 501):
            raise NotUnderstood(forked.complaint)
        return self._adopt(server, forked)

    def sessions(self) -> Listing:
        response = self._server_in(self.context.workspace).call("GET /session")
        return Listing(
            [str(each.get("id")) for each in objects(required(response))], response.event
        )

    def _pass_mcp(self, server: Server) -> None:
        for each in self.mcp_servers:
            local, remote = (
                {"type": "local", "command": each.argv},
                {"type": "remote", "url": each.url},
            )
            required(
                server.call(
                    "POST /mcp", {"name": each.name, "config": remote if each.url else local}
                )
            )

    def _server_in(self, cwd: Path) -> Server:
        """A caller that is in another folder starts its server there."""
        if cwd not in self._servers:
            context = self.context
            command = context.command(self.launch.command, cwd, options=context.config.args)
            server = Server(context, command, fill(self.launch.login, context.values))
            self._servers[cwd] = server
            self.processes.append(server.process)
            server.await_address()
            self._listen(server, command.cwd)
        return self._servers[cwd]

    def _adopt(self, server: Server, opened: Response) -> Session:
        if not isinstance(name := dig(required(opened), "id"), str):
            raise Inconclusive(f"no session's id in {opened.complaint}")
        if isinstance(folder := opened.body.get("directory"), str):
            self._listen(server, folder)
        self._sessions[name] = ServeSession(self, server, name, opened.body)
        return self._sessions[name]

    def _listen(self, server: Server, folder: str) -> None:
        """A stream is silent about the sessions of any other folder."""
        if (server, folder) not in self._streams:
            self._streams.add((server, folder))
            query = f"?directory={quote(folder, safe='')}"
            server.listen(f"GET /event{query}", lambda *event: self._receive(server, query, *event))

    def _receive(self, server: Server, query: str, message: Json, event: Event) -> None:
        kind, about = str(dig(message, "type")), dig(message, "properties")
        session = dig(about, "sessionID") or dig(about, "part", "sessionID")
        name = quote(str(dig(about, "id")), safe="")
        if kind == "permission.asked":
            self.questions.append(event.seq)
            word = ("always" if self.always else "once") if self.allowing else "reject"
            if self.allowing:
                self.grants.append(Grant(word, self.always))
            if self.answering:
                server.begin(
                    f"POST /permission/{name}/reply{query}", {"reply": word}, self._replied
                )
        elif kind in _DECLINED:
            server.begin(f"POST /{_DECLINED[kind]}/{name}/reject{query}", {}, self._replied)
        elif kind.endswith(".asked") or kind == "permission.updated":
            self.protocol_error("it asked what capdrill cannot answer", message)
        elif not isinstance(message, dict) or (session and not _NOTICES.fullmatch(kind)):
            self.note_unread(kind, message)
        elif own := self._sessions.get(str(session)):
            own.notified(kind, about)

    def _replied(self, response: Response) -> None:
        if response.misunderstood:
            self.protocol_error("it did not take the reply to its question", response.complaint)

    def agents(self, server: Server) -> list[str]:
        """The default comes first."""
        listed = objects(required(server.call("GET /agent")))
        own = (each for each in listed if each.get("mode") != "subagent" and not each.get("hidden"))
        return [each["name"] for each in own if isinstance(each.get("name"), str)]

    def models(self, server: Server) -> list[str]:
        providers = objects(dig(required(server.call("GET /config/providers")), "providers"))
        return [
            f"{provider.get('id')}/{model}"
            for provider in providers
            if isinstance(provider.get("models"), dict)
            for model in provider["models"]
        ]


def required(response: Response) -> Json:
    if not response.succeeded:
        raise (NotUnderstood if response.misunderstood else Inconclusive)(response.complaint)
    return response.body
