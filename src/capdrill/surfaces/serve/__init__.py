"""OpenCode's HTTP and events. The server listens on the sandbox's own loopback.

There is no call to resume: a prompt just names the old session. A mode is either one of the
server's agents, or a set of permission rules.

A prompt's response comes when its turn has ended. The event `session.idle` would not do: it comes
twice after a cancel or an error, and so can pass for the next turn's end.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.surfaces.kit import Can, Fields, Surface
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import read_command, read_objects
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Driver,
    Grant,
    Image,
    Listing,
    Session,
    SwitchRefused,
    quoted,
)
from capdrill.surfaces.kit.surface import SERVER
from capdrill.surfaces.kit.template import fill
from capdrill.surfaces.serve.server import Response, Server

# A session's permission rules are modes, beside the agents that the server lists.
RULES = {f"rules-{action}": {"bash": action, "edit": action} for action in ("ask", "deny")}
# Of the events about a session, these never ask anything. A turn's end is its prompt's response.
_NOTICES = re.compile(r"(message|session|todo|command)\..+|.+\.(replied|rejected|changed)")
# Questions for a person. With nobody at hand, a client declines them.
_DECLINED = {"question.asked": "question", "session.network.asked": "network"}


@dataclass(frozen=True)
class Serve(Surface):
    # Name -> permission -> action. None given: RULES.
    rules: Mapping[str, Json] = field(default_factory=dict)
    # USER:PASSWORD, for a server that is configured to want one.
    login: str = ""

    KEYS = ("rules", "login")
    ADVICE = "Check that `command:` starts the agent's HTTP server, and that it prints its address"
    NOT_LIVE = "its server would let every program on this machine act with your login"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        login = fields["login"].text() if "login" in fields else ""
        if login and ":" not in login:
            fields["login"].fail("expected USER:PASSWORD")
        return cls(read_command(fields), read_objects(fields.get("rules")), login)

    def features(self) -> set[Can]:
        return {*SERVER, Can.USE_VENDOR_CLI, Can.ATTACH} - {Can.TELL_SETTINGS}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.serve import ServeDriver

        return ServeDriver(context, self)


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
        elif kind == "question.asked" and self.user_answer:
            answers = {"answers": [[self.user_answer]]}
            server.begin(f"POST /question/{name}/reply{query}", answers, self._replied)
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

    def models(self, server: Server) -> dict[str, list[str]]:
        """Each model, with its variants, which are its levels of effort."""
        providers = objects(dig(required(server.call("GET /config/providers")), "providers"))
        return {
            f"{provider.get('id')}/{name}": list(dig(model, "variants") or ())
            for provider in providers
            if isinstance(provider.get("models"), dict)
            for name, model in provider["models"].items()
        }


def required(response: Response) -> Json:
    if not response.succeeded:
        raise (NotUnderstood if response.misunderstood else Inconclusive)(response.complaint)
    return response.body


class ServeSession(Session):
    def __init__(self, driver: ServeDriver, server: Server, name: str, opened: Json) -> None:
        super().__init__(name)
        self._driver, self._server = driver, server
        self._path = f"/session/{quote(name, safe='')}"
        self.exposed = {"session_id": [name]}
        # All that the client chose goes with each prompt.
        self._chosen: dict[str, Json] = {"system": driver.system_text} if driver.system_text else {}
        # The model of its latest turn.
        self._used: dict[str, Json] = {}
        self._rules = {
            mode: [{"permission": tool, "pattern": "*", "action": it} for tool, it in rules.items()]
            for mode, rules in (driver.launch.rules or RULES).items()
        }
        default, *agents = driver.agents(server) or [self.mode]
        self.modes = (default, *self._rules, *agents)
        has = objects(opened.get("permission"))
        in_force = (mode for mode, rules in self._rules.items() if has[-len(rules) :] == rules)
        self.mode = next(in_force, default)
        self._variants = driver.models(server)
        self.other_models = list(self._variants)

    def send(self, text: str, image: Image | None = None) -> Delivery:
        parts: list[Json] = [{"type": "text", "text": text}]
        if image:
            url = f"data:image/png;base64,{image.base64}"
            parts.append({"type": "file", "mime": "image/png", "url": url})
        return self._prompt(parts)

    def send_file(self, text: str, file: Attachment) -> Delivery:
        part = {"type": "file", "mime": "text/plain", "filename": file.path.name}
        return self._prompt([{"type": "text", "text": text}, part | {"url": f"file://{file.path}"}])

    def _prompt(self, parts: list[Json]) -> Delivery:
        return self._take_turn("message", {"parts": parts, **self._chosen})

    def invoke(self, command: str, text: str) -> Delivery:
        return self._take_turn("command", {"command": command[1:], "arguments": text})

    def _take_turn(self, route: str, body: Json) -> Delivery:
        delivery = Delivery()
        self._server.begin(f"POST {self._path}/{route}", body, lambda it: self._end(delivery, it))
        return delivery

    def compact(self) -> Delivery:
        def answered(response: Response) -> None:
            ending = Ending.COMPLETED if response.succeeded else Ending.ERROR
            delivery.end(ending, "" if response.succeeded else response.complaint, response.event)

        delivery = Delivery()
        self._server.begin(f"POST {self._path}/summarize", self._used, answered)
        return delivery

    def steer(self, text: str) -> Delivery:
        return Delivery().end(Ending.UNSUPPORTED, "the protocol has no call for steering")

    def cancel(self) -> None:
        def answered(response: Response) -> None:
            if response.status and not response.succeeded:
                self._driver.protocol_error("it did not take the abort", response.complaint)

        self._server.begin(f"POST {self._path}/abort", {}, answered)

    def set_mode(self, mode: str) -> None:
        if mode == self.mode:
            return
        if mode in self._rules:
            response = self._server.call(f"PATCH {self._path}", {"permission": self._rules[mode]})
            if not (response.succeeded and dig(response.body, "permission")):
                raise NotUnderstood(f"it did not take the rules: {response.complaint}")
        elif self.mode in self._rules:
            raise SwitchRefused("a session's rules cannot be taken back")
        else:
            self._chosen["agent"] = mode
        self.mode = mode

    def set_model(self, model: str) -> None:
        provider, _, name = model.partition("/")
        self._chosen["model"] = {"providerID": provider, "modelID": name}

    def set_effort(self, level: str) -> None:
        self._chosen["variant"] = level

    def notified(self, kind: str, about: Json) -> None:
        if kind == "message.part.updated":
            self._hear([dig(about, "part")])

    def _hear(self, parts: Json) -> None:
        texts = (part for part in objects(parts) if part.get("type") == "text")
        self.heard += [f"{part.get('text')}\n" for part in texts]

    def _end(self, delivery: Delivery, response: Response) -> None:
        info = dig(response.body, "info")
        self._hear(dig(response.body, "parts"))
        if dig(info, "modelID"):
            self._used = {key: info.get(key) for key in ("providerID", "modelID")}
            self.efforts = self._variants.get("/".join(map(str, self._used.values())), ())
        if not response.status:
            ending, said = Ending.CRASHED, response.complaint
        elif response.misunderstood or (response.succeeded and not isinstance(info, dict)):
            ending, said = Ending.NOT_UNDERSTOOD, response.complaint
        elif not response.succeeded:
            ending, said = Ending.ERROR, response.complaint
        elif error := info.get("error"):
            aborted = dig(error, "name") == "MessageAbortedError"
            ending, said = Ending.CANCELLED if aborted else Ending.ERROR, quoted(error)
        else:
            ending, said = Ending.COMPLETED, ""
        delivery.end(ending, said, response.event)


SURFACE = Serve
