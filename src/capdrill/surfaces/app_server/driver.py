"""The client of an app server. A thread is resumed and forked by its id, and nothing else."""

import json
import re
from pathlib import Path

from capdrill import __version__
from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.sandbox.peer import Peer, Request
from capdrill.surfaces.app_server import AppServer
from capdrill.surfaces.app_server.thread import Thread, is_misunderstood
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import (
    Delivery,
    Driver,
    Grant,
    Listing,
    Refusal,
    RefusedSession,
    Session,
    paged,
    quoted,
)

# These tell of progress, and never of a question or of a turn's end.
_NOTICES = re.compile(
    r"(thread|item|hook|account|mcpServer|model|skills|app|project|remoteControl|codex/event)/.+"
    r"|turn/(started|diff/updated|plan/updated|moderationMetadata)|serverRequest/resolved"
    r"|error|\w*[wW]arning|deprecationNotice"
)


class AppServerDriver(Driver):
    def __init__(self, context: LaunchContext, launch: AppServer) -> None:
        super().__init__(context)
        self.launch = launch
        self._threads: dict[str, Thread] = {}
        self._servers: dict[Path, Peer] = {}
        self._server_in(context.workspace)

    def new_session(self, cwd: Path) -> Session:
        # With a sandbox named here too, Codex would mark the project as trusted for good.
        return self._open("thread/start", cwd, cwd=self.context.sandbox.inside(cwd))

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        return self._open("thread/resume", cwd, threadId=session_id)

    def fork(self, session_id: str, cwd: Path) -> Session:
        return self._open("thread/fork", cwd, threadId=session_id)

    def sessions(self) -> Listing:
        server = self._server_in(self.context.workspace)

        def page(cursor: Json) -> tuple[Listing, Json]:
            call = self._ask(server, "thread/list", {"cursor": cursor} if cursor else {})
            ids = [
                str(each.get("id")) for each in objects(dig(self._require(server, call), "data"))
            ]
            assert call.answer
            return Listing(ids, call.answer.seq), dig(call.result, "nextCursor")

        return paged(page)

    def stray_output(self) -> list[tuple[int, str]]:
        return self.lines_outside_protocol()

    def models(self, server: Peer) -> list[str]:
        listed = objects(dig(self._require(server, self._ask(server, "model/list", {})), "data"))
        return [model["model"] for model in listed if isinstance(model.get("model"), str)]

    def _open(self, method: str, folder: Path, /, **params: Json) -> Session:
        server = self._server_in(folder)
        for each in self.mcp_servers:
            given = {"url": each.url} if each.url else each.program
            params.setdefault("config", {})[f"mcp_servers.{each.name}"] = given
        call = self._ask(server, method, params)
        if "threadId" in params and call.error is not None:
            assert call.answer
            return RefusedSession(Delivery().end(Ending.ERROR, call.complaint, call.answer.seq))
        if not isinstance(name := dig(self._require(server, call), "thread", "id"), str):
            raise Inconclusive(f"the answer to {method} names no thread: {quoted(call.result)}")
        self._threads[name] = Thread(self, server, name, call.result)
        return self._threads[name]

    def _server_in(self, cwd: Path) -> Peer:
        """A caller that is in another folder starts its server there."""
        if cwd not in self._servers:
            context = self.context
            server = self._servers[cwd] = Peer(
                context.sandbox,
                context.journal,
                context.command(self.launch.command, cwd, options=context.config.args),
                lambda message, event: self._receive(cwd, message, event),
                bare=True,
            )
            self.processes.append(server.process)
            greeting = {"clientInfo": {"name": "capdrill", "version": __version__}}
            self._require(server, self._ask(server, "initialize", greeting))
            server.notify("initialized", {})
        return self._servers[cwd]

    def _ask(self, server: Peer, method: str, params: Json) -> Request:
        call = server.request(method, params, self.context.patience)
        if is_misunderstood(call):
            raise NotUnderstood(call.complaint)
        return call

    def _require(self, server: Peer, call: Request) -> Json:
        if not call.answer:
            raise Inconclusive(f"{call.complaint}; {server.last_words()}")
        if not call.succeeded:
            raise Refusal(call.complaint)
        return call.result

    def _receive(self, cwd: Path, message: dict[str, Json], event: Event) -> None:
        method, params = message["method"], message.get("params")
        if "id" in message:
            if (answer := self._decide(method, params)) and cwd in self._servers:
                self.questions.append(event.seq)
                if self.answering:
                    self._servers[cwd].respond(message, answer)
            else:
                self.protocol_error("it asked what capdrill cannot answer", message)
            return
        if thread := self._threads.get(str(dig(params, "threadId"))):
            thread.notified(method, params, event)
        if method != "turn/completed" and not _NOTICES.fullmatch(method):
            self.note_unread(method, message)

    def _decide(self, method: str, params: Json) -> Json:
        word = "accept" if self.allowing else "decline"
        match method:
            case "item/commandExecution/requestApproval" | "item/fileChange/requestApproval":
                return {"decision": self._grant(params) if self.allowing else word}
            case "item/permissions/requestApproval":
                return {"permissions": dig(params, "permissions") if self.allowing else {}}
            case "mcpServer/elicitation/request":
                return {"action": word}
        return None

    def _grant(self, params: Json) -> Json:
        """A server that lists its decisions may offer a rule in place of acceptForSession."""
        offered = dig(params, "availableDecisions") or ["acceptForSession"]
        lasting = [each for each in offered if re.match(r"\W*accept\w", json.dumps(each))]
        decision = lasting[0] if self.always and lasting else "accept"
        name = next(iter(decision)) if isinstance(decision, dict) else decision
        self.grants.append(Grant(name, decision != "accept"))
        return decision
