"""An ACP client. Every method is tried, whether advertised or not."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path

from capdrill import __version__
from capdrill.core.errors import Inconclusive
from capdrill.core.history import UUID, Event, Kind
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.sandbox.peer import METHOD_NOT_FOUND, Peer, Request
from capdrill.surfaces.acp import Acp, Extension
from capdrill.surfaces.acp.services import ClientServices
from capdrill.surfaces.acp.settings import Setting, setting_in
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import (
    Delivery,
    Driver,
    Image,
    RefusedSession,
    Session,
    SwitchRefused,
)
from capdrill.surfaces.kit.template import fill

CLIENT = {"name": "capdrill", "version": __version__}
STEERING = Extension(
    "_session/steering", {"sessionId": "${id}", "prompt": [{"type": "text", "text": "${prompt}"}]}
)

_SESSION_KEY = re.compile(r"(session|thread|conversation|chat)[_./-]?(uu)?id$", re.IGNORECASE)
_RUN_KEY = re.compile(r"run_?id$", re.IGNORECASE)


class AcpSession(Session):
    def __init__(self, driver: "AcpDriver", session_id: str, opened: Json) -> None:
        super().__init__(session_id)
        self._driver, self._run = driver, ""
        self._mode, self._model = setting_in(opened, "mode"), setting_in(opened, "model")
        if self._mode:
            self.mode, self.modes = self._mode.current, self._mode.choices
        if self._model:
            self.other_models = [m for m in self._model.choices if m != self._model.current]
        self.exposed = {"session_id": [session_id], "meta": [], "stop_result": []}
        self._expose("meta", dig(opened, "_meta"), any_uuid=True)

    def send(self, text: str, image: Image | None = None) -> Delivery:
        blocks: list[Json] = [{"type": "text", "text": text}]
        if image:
            data = base64.b64encode(image.path.read_bytes()).decode()
            uri = f"file://{self._driver.context.sandbox.inside(image.path)}"
            block = {"type": "image", "mimeType": "image/png", "data": data}
            blocks.append(block | ({"uri": uri} if image.with_uri else {}))
        self._deliver(delivery := Delivery(), {"sessionId": self.id, "prompt": blocks})
        return delivery

    def steer(self, text: str) -> Delivery:
        extension, delivery = self._driver.launch.steer or STEERING, Delivery()
        params = fill(extension.params, {"id": str(self.id), "prompt": text, "run": self._run})
        self._driver.peer.begin(extension.method, params, lambda call: _end(delivery, call))
        return delivery

    def cancel(self) -> None:
        self._driver.peer.notify("session/cancel", {"sessionId": self.id})

    def set_mode(self, mode: str) -> None:
        if mode != self.mode:
            before = self.mode
            answer = self._choose(self._mode, mode)
            # The agent may already have announced another mode than the one that it was asked for.
            self.mode = mode if self.mode == before else self.mode
            self._note_options(answer)

    def set_model(self, model: str) -> None:
        self._choose(self._model, model)

    def updated(self, update: dict[str, Json], event: Event) -> None:
        if update.get("sessionUpdate") in ("agent_message_chunk", "agent_message"):
            content = update.get("content")
            for block in objects(content if isinstance(content, list) else [content]):
                self.heard.append(str(block.get("text", "")))
        elif isinstance(update.get("currentModeId"), str) and self._mode:
            self.mode = update["currentModeId"]
        elif "configOptions" in update:
            self._note_options(update)
        for meta in (update.get("_meta"), dig(event.data["message"], "params", "_meta")):
            if "stopReason" not in update:
                self._expose("meta", meta)
            self._run = next((v for k, v in _leaves(meta) if _RUN_KEY.search(k)), self._run)

    def _note_options(self, body: Json) -> None:
        """Where the mode is only a config option, this is how the agent says which it is in."""
        if self._mode and not self._mode.offered_by_name and (stated := setting_in(body, "mode")):
            self.mode = stated.current

    def _deliver(self, delivery: Delivery, params: Json) -> None:
        self._driver.peer.begin("session/prompt", params, lambda c: self._answered(c, delivery))

    def _answered(self, call: Request, delivery: Delivery) -> None:
        self._expose("stop_result", call.result, any_uuid=True)
        _end(delivery, call, dig(call.result, "stopReason"))

    def _expose(self, place: str, value: Json, any_uuid: bool = False) -> None:
        for key, text in _leaves(value):
            # The ids of messages are UUIDs too, and there is one in every update.
            unnamed = any_uuid and UUID.fullmatch(text) and not re.search("(?i)message", key)
            if text not in self.exposed[place] and (_SESSION_KEY.search(key) or unnamed):
                self.exposed[place].append(text)

    def _choose(self, setting: Setting | None, choice: str) -> Json:
        assert setting
        for method, params in setting.requests(choice, self._driver.version):
            call = self._driver.request(method, {"sessionId": self.id, **params})
            if call.succeeded:
                return call.result
        raise SwitchRefused(f"the agent would not switch to {choice!r}: {call.complaint}")


class AcpDriver(Driver):
    version = 1
    ways: tuple[str, ...] = ("load", "resume")
    session_type = AcpSession

    def __init__(self, context: LaunchContext, launch: Acp) -> None:
        super().__init__(context)
        self.launch = launch
        self._sessions: dict[str, AcpSession] = {}
        self._services = ClientServices(context)
        command = context.command(launch.command, context.workspace, options=context.config.args)
        self.peer = Peer(context.sandbox, context.journal, command, self._receive)
        self.processes.append(self.peer.process)
        self.handshake = self._require("initialize", self._greeting())
        spoken = dig(self.handshake, "protocolVersion")
        if spoken is not None and str(spoken) != str(self.version):
            raise Inconclusive(f"asked for ACP version {self.version}, the agent chose {spoken}")

    def new_session(self, cwd: Path) -> Session:
        opened = self._require("session/new", self._place(cwd))
        if not isinstance(opened.get("sessionId"), str):
            raise Inconclusive("the answer to session/new has no sessionId")
        return self._adopt(opened["sessionId"], opened)

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        call = self.request(f"session/{way}", {"sessionId": session_id, **self._place(cwd)})
        return self._adopt(session_id, call.result) if call.succeeded else _refused(call)

    def fork(self, session_id: str, cwd: Path) -> Session:
        call = self.request("session/fork", {"sessionId": session_id, **self._place(cwd)})
        clone = dig(call.result, "sessionId")
        if not call.succeeded:
            return _refused(call)
        if not isinstance(clone, str) or clone == session_id:
            return RefusedSession(Delivery().end(Ending.ERROR, "session/fork gave no new id"))
        return self._adopt(clone, call.result)

    def stray_output(self) -> list[tuple[int, str]]:
        events = (e for e in self.context.journal.events if e.kind is Kind.STDOUT)
        mine = (e for e in events if e.data["process"] == self.peer.process.name)
        return [(event.seq, event.data["text"]) for event in mine]

    def request(self, method: str, params: Json) -> Request:
        return self.peer.request(method, params, self.context.patience)

    def _greeting(self) -> Json:
        fs, terminal = (
            ("fs" in self.context.config.client),
            ("terminal" in self.context.config.client),
        )
        offers = {"fs": {"readTextFile": fs, "writeTextFile": fs}, "terminal": terminal}
        return {"protocolVersion": 1, "clientInfo": CLIENT, "clientCapabilities": offers}

    def _place(self, cwd: Path) -> dict[str, Json]:
        return {"cwd": self.context.sandbox.inside(cwd), "mcpServers": []}

    def _require(self, method: str, params: Json) -> dict[str, Json]:
        call = self.request(method, params)
        if call.answer is None:
            raise Inconclusive(f"{call.complaint}; {self.peer.last_words()}")
        if not call.succeeded or not isinstance(call.result, dict):
            raise Inconclusive(call.complaint if call.error else f"{method} returned no object")
        return call.result

    def _adopt(self, session_id: str, opened: Json) -> AcpSession:
        self._sessions[session_id] = self.session_type(self, session_id, opened)
        return self._sessions[session_id]

    def _receive(self, message: dict[str, Json], event: Event) -> None:
        params = message.get("params")
        if message["method"] == "session/update":
            session = self._sessions.get(str(dig(params, "sessionId")))
            if session and isinstance(update := dig(params, "update"), dict):
                session.updated(update, event)
        elif "id" not in message:
            return
        elif message["method"] == "session/request_permission":
            self.questions.append(event.seq)
            self.peer.respond(message, {"outcome": self._decide(objects(dig(params, "options")))})
        else:
            self._services.serve(self.peer, message)

    def _decide(self, options: list[dict[str, Json]]) -> Json:
        # Never "reject always": the next command must be asked about in its own right.
        for kind in ("allow_once", "allow_always") if self.allowing else ("reject_once",):
            for option in options:
                if option.get("kind") == kind:
                    return {"outcome": "selected", "optionId": option.get("optionId")}
        return {"outcome": "cancelled"}


def _end(delivery: Delivery, call: Request, stop_reason: Json = "end_turn") -> Delivery:
    if call.answer is None:
        return delivery.end(Ending.SILENT, call.complaint)
    if call.error is not None:
        missing = dig(call.error, "code") == METHOD_NOT_FOUND
        ending = Ending.UNSUPPORTED if missing else Ending.ERROR
        return delivery.end(ending, call.complaint, call.answer.seq)
    return delivery.end(*ending_for(stop_reason), call.answer.seq)


def ending_for(stop_reason: Json) -> tuple[Ending, str]:
    if stop_reason in ("end_turn", None):
        return Ending.COMPLETED, ""
    ending = Ending.CANCELLED if stop_reason == "cancelled" else Ending.ERROR
    return ending, f"stopReason: {stop_reason}"


def _refused(call: Request) -> RefusedSession:
    return RefusedSession(_end(Delivery(), call))


def _leaves(value: Json, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name)
    elif isinstance(value, str) and value:
        yield key, value
