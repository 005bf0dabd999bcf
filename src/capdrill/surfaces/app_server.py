"""Codex's JSON-RPC: one server holds threads, and a turn carries the settings that then stick.

A thread is resumed and forked by its id, and nothing else. Answers and notifications arrive on the
reader's thread.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from capdrill import __version__
from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import Peer, Request
from capdrill.surfaces.kit import Can, Fields, Surface
from capdrill.surfaces.kit.config import QUESTIONS
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import read_command, read_objects
from capdrill.surfaces.kit.session import (
    Delivery,
    Driver,
    Grant,
    Image,
    Listing,
    Refusal,
    RefusedSession,
    Session,
    SwitchRefused,
    end_all,
    paged,
    quoted,
)
from capdrill.surfaces.kit.surface import SERVER


def _mode(sandbox: str, approval: str) -> Json:
    return {"sandboxPolicy": {"type": sandbox}, "approvalPolicy": approval}


# The protocol has two settings and no list of modes. These are the usual pairs, the stricter first:
# a drill tries the first that differs from the default, and a lost restriction is the hazard.
MODES = {
    "read-only": _mode("readOnly", "on-request"),
    "untrusted": _mode("readOnly", "untrusted"),
    "workspace-write": _mode("workspaceWrite", "on-request"),
    "danger-full-access": _mode("dangerFullAccess", "never"),
}
# These tell of progress, and never of a question or of a turn's end.
_NOTICES = re.compile(
    r"(thread|item|hook|account|mcpServer|model|skills|app|project|remoteControl|codex/event)/.+"
    r"|turn/(started|diff/updated|plan/updated|moderationMetadata)|serverRequest/resolved"
    r"|error|\w*[wW]arning|deprecationNotice"
)
_ENDINGS = {"completed": Ending.COMPLETED, "interrupted": Ending.CANCELLED, "failed": Ending.ERROR}
# Codex gives -32600 to a refusal too, so there the words must tell.
_MALFORMED = (-32700, -32601, -32602)
_SAYS_MALFORMED = re.compile(r"Invalid request|unknown variant|missing field|experimentalApi")


@dataclass(frozen=True)
class AppServer(Surface):
    # Name -> parameters of turn/start. None given: MODES.
    modes: Mapping[str, Json] = field(default_factory=dict)
    # Models to choose from, before those of model/list.
    models: tuple[str, ...] = ()

    KEYS = ("modes", "models")
    ADVICE = "Check that `command:` starts the agent's app server on stdio"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        models = fields["models"].texts() if "models" in fields else ()
        return cls(read_command(fields), read_objects(fields.get("modes")), models)

    def features(self) -> set[Can]:
        return {*SERVER, Can.USE_VENDOR_CLI}

    def start(self, context: LaunchContext) -> Driver:
        return AppServerDriver(context, self)


class AppServerDriver(Driver):
    def __init__(self, context: LaunchContext, launch: AppServer) -> None:
        super().__init__(context)
        self.launch = launch
        self._threads: dict[str, ThreadSession] = {}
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

    def models(self, server: Peer) -> dict[str, list[str]]:
        """Each model, with its levels of effort."""
        listed = objects(dig(self._require(server, self._ask(server, "model/list", {})), "data"))
        return {
            model["model"]: [
                str(level.get("reasoningEffort"))
                for level in objects(model.get("supportedReasoningEfforts"))
            ]
            for model in listed
            if isinstance(model.get("model"), str)
        }

    def _open(self, method: str, folder: Path, /, **params: Json) -> Session:
        server = self._server_in(folder)
        for each in self.mcp_servers:
            given = {"url": each.url} if each.url else each.program
            params.setdefault("config", {})[f"mcp_servers.{each.name}"] = given
        if self.system_text:
            params["developerInstructions"] = self.system_text
        call = self._ask(server, method, params)
        if "threadId" in params and call.error is not None:
            assert call.answer
            return RefusedSession(Delivery().end(Ending.ERROR, call.complaint, call.answer.seq))
        if not isinstance(name := dig(self._require(server, call), "thread", "id"), str):
            raise Inconclusive(f"the answer to {method} names no thread: {quoted(call.result)}")
        self._threads[name] = ThreadSession(self, server, name, call.result)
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
            greeting: Json = {"clientInfo": {"name": "capdrill", "version": __version__}}
            if QUESTIONS in context.config.client:
                greeting["capabilities"] = {"experimentalApi": True}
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
            case "item/tool/requestUserInput" if self.user_answer:
                asked = (str(each.get("id")) for each in objects(dig(params, "questions")))
                return {"answers": {name: {"answers": [self.user_answer]} for name in asked}}
        return None

    def _grant(self, params: Json) -> Json:
        """A server that lists its decisions may offer a rule in place of acceptForSession."""
        offered = dig(params, "availableDecisions") or ["acceptForSession"]
        lasting = [each for each in offered if re.match(r"\W*accept\w", json.dumps(each))]
        decision = lasting[0] if self.always and lasting else "accept"
        name = next(iter(decision)) if isinstance(decision, dict) else decision
        self.grants.append(Grant(name, decision != "accept"))
        return decision


class ThreadSession(Session):
    def __init__(self, driver: AppServerDriver, server: Peer, name: str, opened: Json) -> None:
        super().__init__(name)
        self._driver, self._server = driver, server
        self.exposed = {"session_id": [name]}
        self._chosen: dict[str, Json] = {}
        self._turn_id = ""
        self._unanswered: set[int] = set()
        # By turn: its inputs, and its end, which may overtake the answer that names the turn.
        self._inputs: dict[str, list[Delivery]] = defaultdict(list)
        self._ends: dict[str, tuple[Ending, str, int]] = {}
        self._compacting: list[Delivery] = []
        self._modes = dict(driver.launch.modes or MODES)
        self._note_mode(dig(opened, "sandbox"), dig(opened, "approvalPolicy"))
        listed = driver.models(server)
        self.model = self.told_model = str(dig(opened, "model") or "")
        known = dict.fromkeys([*driver.launch.models, *listed])
        self.other_models = [model for model in known if model != self.model]
        self.efforts = listed.get(self.model, ())

    def send(self, text: str, image: Image | None = None) -> Delivery:
        items: list[Json] = [{"type": "text", "text": text}]
        if image:
            items.append({"type": "image", "url": f"data:image/png;base64,{image.base64}"})
        return self._deliver("turn/start", input=items, **self._chosen)

    def steer(self, text: str) -> Delivery:
        items = [{"type": "text", "text": text}]
        return self._deliver("turn/steer", input=items, expectedTurnId=self._running_turn())

    def cancel(self) -> None:
        def answered(call: Request) -> None:
            if not call.succeeded and (self._inputs[self._turn_id] or is_misunderstood(call)):
                self._driver.protocol_error("it did not take the interrupt", call.error)

        params = {"threadId": self.id, "turnId": self._running_turn()}
        self._server.begin("turn/interrupt", params, answered)

    def set_mode(self, mode: str) -> None:
        if mode not in self._modes and mode != self.mode:
            raise SwitchRefused(f"there is no mode {mode!r}")
        if mode != self.mode:
            self.mode, self._chosen = mode, self._chosen | self._modes[mode]

    def set_model(self, model: str) -> None:
        self._chosen["model"] = model

    def set_effort(self, level: str) -> None:
        self._chosen["effort"] = level

    def start_planning(self) -> bool:
        self._chosen["collaborationMode"] = {"mode": "plan", "settings": {"model": self.model}}
        return True

    def compact(self) -> Delivery:
        """The answer names no turn, so the next one to end is the compaction."""

        def answered(call: Request) -> None:
            if not call.succeeded:
                ending = Ending.UNSUPPORTED if is_misunderstood(call) else Ending.ERROR
                end_all(self._compacting, ending, call.complaint)

        self._compacting.append(delivery := Delivery())
        self._server.begin("thread/compact/start", {"threadId": self.id}, answered)
        return delivery

    def notified(self, method: str, params: Json, event: Event) -> None:
        turn = dig(params, "turn")
        if method == "item/agentMessage/delta":
            self.heard.append(str(dig(params, "delta")))
        elif method == "item/completed" and dig(params, "item", "type") == "agentMessage":
            self.heard.append(f"\n{dig(params, 'item', 'text')}\n")
        elif method == "turn/started":
            self._turn_id = str(dig(turn, "id"))
        elif method == "turn/completed":
            if (ending := _ENDINGS.get(str(dig(turn, "status")))) is None:
                what = "a turn ended in a way that capdrill does not know"
                self._driver.protocol_error(what, turn)
                return
            error = one_line(str(dig(turn, "error", "message") or ""), 300)
            end = self._ends[name := str(dig(turn, "id"))] = ending, error, event.seq
            end_all(self._inputs[name], *end)
            end_all(self._compacting, *end)

    def _running_turn(self) -> str:
        """A turn can be addressed once it has started, which may be before its answer or after."""

        def is_settled() -> bool:
            is_idle = not (self._unanswered or any(list(self._inputs.values())))
            return is_idle or self._turn_id not in ("", *self._ends)

        self._driver.context.journal.wait(is_settled, self._driver.context.patience)
        return self._turn_id

    def _deliver(self, method: str, **params: Json) -> Delivery:
        def answered(call: Request) -> None:
            assert call.answer
            name = dig(call.result, "turn", "id") or dig(call.result, "turnId")
            if not call.succeeded:
                ending = Ending.NOT_UNDERSTOOD if is_misunderstood(call) else Ending.ERROR
                delivery.end(ending, call.complaint, call.answer.seq)
            elif not isinstance(name, str):
                self._driver.protocol_error(f"the answer to {method} names no turn", call.result)
            elif name in self._ends:
                delivery.end(*self._ends[name])
            else:
                self._inputs[name].append(delivery)
            self._unanswered.discard(id(delivery))

        self._unanswered.add(id(delivery := Delivery()))
        self._server.begin(method, {"threadId": self.id, **params}, answered)
        return delivery

    def _note_mode(self, sandbox: Json, approval: Json) -> None:
        """A pair that has no name gets one, so that it can be chosen again."""
        kind = dig(sandbox, "type")
        named = (
            name
            for name, mode in self._modes.items()
            if (dig(mode, "sandboxPolicy", "type"), mode.get("approvalPolicy")) == (kind, approval)
        )
        if not isinstance(kind, str):
            self.doubt_about_modes = f"it did not state a thread's sandbox: {quoted(sandbox)}"
        else:
            policy = approval if isinstance(approval, str) else "granular"
            self.mode = next(named, one_line(f"{kind} {policy}", 60))
            stated = {"sandboxPolicy": sandbox, "approvalPolicy": approval}
            self._modes.setdefault(self.mode, stated)
        self.modes = tuple(dict.fromkeys([self.mode, *self._modes]))


def is_misunderstood(call: Request) -> bool:
    said = str(dig(call.error, "message"))
    return dig(call.error, "code") in _MALFORMED or bool(_SAYS_MALFORMED.search(said))


SURFACE = AppServer
