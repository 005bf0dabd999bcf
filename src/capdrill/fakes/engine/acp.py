"""The agent's side of ACP, in the version that the client asks for."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path

from capdrill.fakes.engine import mcp, wire
from capdrill.fakes.engine.conversation import Content, Conversation, image_part, text_part
from capdrill.fakes.engine.personality import Failure, Json, Personality, new_uuid
from capdrill.fakes.engine.rpc import (
    AUTH_REQUIRED,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    Peer,
    RpcError,
)
from capdrill.fakes.engine.session import Session
from capdrill.fakes.engine.store import Store

# Its own inverse: between a conversation's id and one that the vendor's CLI does not know.
_DISGUISE = str.maketrans("0123456789abcdef", "fedcba9876543210")
LONGEST_LINE = 2**16
_OWN_IDS = ("id-in-meta", "id-in-stop-result", "id-hidden")


class Agent:
    def __init__(self, fake: Personality, argv: list[str]) -> None:
        self._fake = fake
        self._argv = argv
        self._peer = Peer(fake)
        self._store = Store(fake)
        self._sessions: dict[str, Session] = {}
        self._version = 1

    def serve(self) -> None:
        try:
            for message in self._peer.incoming():
                self._handle(message)
            while self._fake.has("ignores-eof"):
                signal.pause()
        finally:
            for session in self._sessions.values():
                session.stop()

    def _handle(self, message: dict[str, Json]) -> None:
        method, params = message["method"], message.get("params") or {}
        if self._fake.has("crashes-on-long-lines") and len(str(message)) > LONGEST_LINE:
            sys.exit("ValueError: the line is longer than the limit")
        if self._fake.has("logs-to-stdout"):
            sys.stdout.write(f"[info] handling {method}\n")
        try:
            if method == "session/prompt":
                self._session(params).prompt(self._exchange(params, message["id"]))
                return
            result = self._method(method)(params)
        except RpcError as error:
            refusal = error
        except (Failure, KeyError, TypeError) as error:
            refusal = RpcError(INVALID_PARAMS, f"Invalid params: {error}")
        else:
            if "id" in message:
                self._peer.answer(message["id"], result)
            return
        if "id" in message:
            self._peer.refuse(message["id"], refusal)

    def _method(self, name: str) -> Callable[[Json], Json]:
        has, v1 = self._fake.has, self._version == 1
        offered = {
            "initialize": self._initialize,
            "session/new": self._new,
            "session/load": self._load if v1 and not has("no-load") else None,
            "session/resume": None if has("no-resume") else self._resume,
            "session/fork": None if has("no-fork") else self._fork,
            "session/list": None if has("no-list") else self._list,
            "session/set_mode": self._set_mode if v1 else None,
            "session/set_config_option": self._set_option,
            "session/cancel": self._cancel,
            "session/close": self._close,
            "_session/steering": None if has("no-steering") else self._steer,
        }
        if method := offered.get(name):
            return method
        raise RpcError(METHOD_NOT_FOUND, f"Method not found: {name}")

    def _initialize(self, params: Json) -> Json:
        self._version = 2 if params["protocolVersion"] >= 2 else 1
        return wire.greeting(self._fake, self._version)

    def _new(self, params: Json) -> Json:
        if self._fake.has("demands-login"):
            raise RpcError(AUTH_REQUIRED, "Authentication required")
        mcp.load(self._fake, params.get("mcpServers") or [])
        for session in self._sessions.values() if self._fake.has("one-live-session") else ():
            session.abandon()
        conversation = Conversation(self._fake, params["cwd"])
        name = self._other_id(conversation.id)
        return {"sessionId": name, **self._open(name, conversation)}

    def _load(self, params: Json) -> Json:
        if self._fake.has("load-fails"):
            raise Failure("Session logging is disabled")
        return self._reopen(params, replay=True)

    def _resume(self, params: Json) -> Json:
        return self._reopen(params, replay=bool(params.get("replayFrom")))

    def _reopen(self, params: Json, replay: bool) -> Json:
        fake, name = self._fake, params["sessionId"]
        conversation = self._store.reopen(self._other_id(name), params["cwd"])
        if not fake.has("resume-drops-mcp"):
            mcp.load(fake, params.get("mcpServers") or [])
        if fake.has("load-empty"):
            conversation.forget()
        if replay:
            exchange = self._exchange({"sessionId": name, "prompt": []}, None)
            for role, text in conversation.transcript():
                exchange.replay("user" if role == "user" else "agent", text)
        if fake.has("load-title-only"):
            conversation.to_title = [text for _, text in conversation.transcript()]
        if fake.has("load-client-only") or fake.has("load-title-only"):
            conversation.forget()
        return self._open(name, conversation)

    def _fork(self, params: Json) -> Json:
        parent = self._store.reopen(self._other_id(params["sessionId"]), params["cwd"])
        clone = parent.forked(self._fake)
        self._store.save(clone)
        name = new_uuid() if clone.id == parent.id else self._other_id(clone.id)
        answer = {"sessionId": name, **self._open(name, clone)}
        if self._fake.has("fork-unusable"):
            del self._sessions[name]
        return answer

    def _list(self, params: Json) -> Json:
        """One to a page, so that a client must follow the cursor."""
        found = self._store.listed(params.get("cwd"))
        at = int(params.get("cursor") or 0)
        page = [{"sessionId": self._other_id(it.id), "cwd": it.cwd} for it in found[at : at + 1]]
        return {"sessions": page} | ({"nextCursor": str(at + 1)} if found[at + 1 :] else {})

    def _open(self, name: str, conversation: Conversation) -> dict[str, Json]:
        self._store.hold(conversation.id)
        self._sessions[name] = Session(self._fake, self._store, conversation, self._argv)
        meta = {"_meta": {"threadId": conversation.id}} if self._fake.has("id-in-meta") else {}
        return wire.settings(self._fake, self._version, conversation) | meta

    def _set_mode(self, params: Json) -> Json:
        self._set_option({**params, "configId": "mode", "value": params["modeId"]})
        return {}

    def _set_option(self, params: Json) -> Json:
        conversation, value = self._session(params).conversation, params["value"]
        if params["configId"] == "mode" and value in self._fake.modes:
            conversation.mode = value
        elif params["configId"] == "model" and value in self._fake.models:
            conversation.model = value
        else:
            raise Failure(f"{params['configId']} cannot be {value}")
        options = wire.settings(self._fake, self._version, conversation)["configOptions"]
        return {"configOptions": options}

    def _cancel(self, params: Json) -> Json:
        self._session(params).cancel()
        return {}

    def _close(self, params: Json) -> Json:
        self._session(params).stop()
        del self._sessions[params["sessionId"]]
        return {}

    def _steer(self, params: Json) -> Json:
        joined = self._session(params).steer(self._exchange(params, None))
        return {"outcome": "injected" if joined else "startedNewTurn"}

    def _session(self, params: Json) -> Session:
        if session := self._sessions.get(params["sessionId"]):
            return session
        raise Failure(f"Session not found: {params['sessionId']}")

    def _exchange(self, params: Json, request: Json) -> wire.Exchange:
        kind = wire.ExchangeV2 if self._version == 2 else wire.Exchange
        return kind(self._peer, params["sessionId"], request, self._content(params["prompt"]))

    def _content(self, blocks: Json) -> Content:
        content: Content = []
        for block in blocks:
            if block["type"] == "resource":
                content.insert(0, text_part(self._attached(block["resource"])))
            elif block["type"] != "image":
                content.append(text_part(block.get("text") or block.get("uri") or ""))
            elif block.get("uri") and self._fake.has("image-uri-only"):
                content.append(text_part(block["uri"]))
            else:
                content.append(image_part(block["mimeType"], block["data"]))
        return content

    def _attached(self, resource: Json) -> str:
        if self._fake.has("attaches-from-disk"):
            return Path(resource["uri"].removeprefix("file://")).read_text()
        return str(resource.get("uri" if self._fake.has("drops-attachments") else "text", ""))

    def _other_id(self, identifier: str) -> str:
        """A session's id from its conversation's, and the other way round."""
        return identifier.translate(_DISGUISE) if any(map(self._fake.has, _OWN_IDS)) else identifier
