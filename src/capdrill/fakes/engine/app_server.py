"""The agent's side of Codex's app server. A mode is a sandbox and an approval policy."""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from capdrill.fakes.engine.app_server_turns import Exchange, Thread, past_turns
from capdrill.fakes.engine.conversation import Content, Conversation, image_in, text_part
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.personality import Failure, Json, Personality
from capdrill.fakes.engine.rpc import INVALID_REQUEST, Peer, RpcError
from capdrill.fakes.engine.session import Session
from capdrill.fakes.engine.store import Store


class Agent:
    def __init__(self, fake: Personality, line: CommandLine, argv: list[str]) -> None:
        self._fake, self._line, self._argv = fake, line, argv
        self._peer, self._store = Peer(fake, bare=True), Store(fake)
        self._threads: dict[str, Thread] = {}
        self._greeted = False

    def serve(self) -> None:
        try:
            for message in self._peer.incoming():
                if "id" in message:
                    self._handle(message["id"], message["method"], message.get("params") or {})
        finally:
            for thread in self._threads.values():
                thread.session.stop()

    def _handle(self, number: Json, method: str, params: Json) -> None:
        try:
            if not (self._greeted or method == "initialize"):
                raise Failure("Not initialized")
            if method in ("turn/start", "turn/steer"):
                self._take_input(number, params, steering=method == "turn/steer")
                return
            self._peer.answer(number, result := self._method(method)(params))
            if method in ("thread/start", "thread/fork"):
                self._peer.notify("thread/started", {"thread": result["thread"]})
        except Failure as failure:
            self._peer.refuse(number, RpcError(INVALID_REQUEST, str(failure)))
        except (KeyError, TypeError, AttributeError) as error:
            complaint = f"Invalid request: missing field or wrong type: {error}"
            self._peer.refuse(number, RpcError(INVALID_REQUEST, complaint))

    def _method(self, name: str) -> Callable[[Json], Json]:
        offered: dict[str, Callable[[Json], Json]] = {
            "initialize": self._initialize,
            "account/read": lambda _: {"account": None, "requiresOpenaiAuth": False},
            "model/list": lambda _: {"data": [*map(self._model, self._fake.models)]},
            "thread/start": self._start,
            "thread/resume": self._resume,
            "thread/fork": self._fork,
            "thread/list": lambda _: {"data": [*map(self._describe, self._store.listed())]},
            "thread/read": lambda params: {"thread": self._describe(self._find(params))},
            "turn/interrupt": self._interrupt,
        }
        if name not in offered:
            raise Failure(f"Invalid request: unknown variant `{name}`")
        return offered[name]

    def _initialize(self, params: Json) -> Json:
        client, self._greeted = params["clientInfo"]["name"], True
        return {
            "userAgent": f"{client}/{self._fake.version} (fake)",
            "codexHome": str(self._fake.folder),
            "platformFamily": "unix",
            "platformOs": sys.platform,
        }

    def _model(self, name: str) -> Json:
        return dict.fromkeys(("id", "model", "displayName", "description"), name) | {
            "hidden": False,
            "isDefault": name == self._fake.default_model,
            "defaultReasoningEffort": "medium",
            "supportedReasoningEfforts": [],
        }

    def _start(self, params: Json) -> Json:
        conversation, line = Conversation(self._fake, os.path.realpath(".")), self._line
        flags = {"sandbox": "mode", "approvalPolicy": "approval", "model": "model"}
        self._choose(conversation, {key: line.get(setting) for key, setting in flags.items()})
        return self._open(conversation, params)

    def _resume(self, params: Json) -> Json:
        return self._open(self._find(params), params)

    def _fork(self, params: Json) -> Json:
        clone = self._find(params).forked(self._fake)
        self._store.save(clone)
        return self._open(clone, params)

    def _find(self, params: Json) -> Conversation:
        if thread := self._threads.get(params["threadId"]):
            return thread.session.conversation
        return self._store.reopen(params["threadId"], os.path.realpath("."))

    def _open(self, conversation: Conversation, params: Json) -> Json:
        self._store.hold(conversation.id)
        self._choose(conversation, params)
        if conversation.id not in self._threads:
            session = Session(self._fake, self._store, conversation, self._argv)
            self._threads[conversation.id] = Thread(self._peer, session)
        sandbox, approval = conversation.mode.split()
        return {
            "thread": self._describe(conversation),
            "cwd": conversation.cwd,
            "model": conversation.model,
            "modelProvider": "fake",
            "sandbox": {"type": re.sub(r"-(\w)", lambda found: found[1].upper(), sandbox)},
            "approvalPolicy": approval,
            "approvalsReviewer": "user",
        }

    def _describe(self, conversation: Conversation) -> Json:
        return {
            **dict.fromkeys(("id", "sessionId"), conversation.id),
            **dict.fromkeys(("createdAt", "updatedAt"), int(time.time())),
            "cliVersion": self._fake.version,
            "cwd": conversation.cwd,
            "ephemeral": False,
            "modelProvider": "fake",
            "preview": next((text for _, text in conversation.transcript()), ""),
            "projectId": None,
            "source": "appServer",
            "status": {"type": "idle"},
            "turns": past_turns(conversation),
        }

    def _choose(self, conversation: Conversation, params: Json) -> None:
        """A thread names its sandbox as read-only, and a turn as {"type": "readOnly"}."""
        sandbox, approval = conversation.mode.split()
        if policy := params.get("sandboxPolicy"):
            sandbox = re.sub("[A-Z]", lambda found: f"-{found[0].lower()}", policy["type"])
        wanted = params.get("approvalPolicy") or approval
        approval = "on-request" if isinstance(wanted, dict) or wanted == "on-failure" else wanted
        sandbox = "danger-full-access" if sandbox == "external-sandbox" else sandbox
        mode = f"{params.get('sandbox') or sandbox} {approval}"
        if mode not in self._fake.modes:
            raise Failure(f"Invalid request: unknown variant in `{mode}`")
        conversation.mode, conversation.model = mode, params.get("model") or conversation.model
        conversation.cwd = os.path.realpath(params.get("cwd") or conversation.cwd)

    def _take_input(self, number: Json, params: Json, steering: bool) -> None:
        thread = self._thread(params)
        exchange = Exchange(thread, number, params["input"], _content(params["input"]), steering)
        if steering:
            self._require_turn(thread, params["expectedTurnId"])
            thread.session.steer(exchange)
        else:
            self._choose(thread.session.conversation, params)
            thread.session.prompt(exchange)

    def _interrupt(self, params: Json) -> Json:
        thread = self._thread(params)
        self._require_turn(thread, params["turnId"])
        thread.session.cancel()
        self._peer.withdraw(lambda asked: asked["threadId"] == params["threadId"])
        return {}

    def _require_turn(self, thread: Thread, name: str) -> None:
        if thread.turn != name:
            raise Failure(f"{name} is not the active turn" if thread.turn else "no active turn")

    def _thread(self, params: Json) -> Thread:
        if params["threadId"] not in self._threads:
            raise Failure(f"thread not found: {params['threadId']}")
        return self._threads[params["threadId"]]


def _content(items: Json) -> Content:
    parts: dict[str, Callable[[Json], Json]] = {
        "text": lambda item: text_part(item["text"]),
        "image": lambda item: {"type": "image_url", "image_url": {"url": item["url"]}},
        "localImage": lambda item: image_in(Path(item["path"])),
    }
    return [parts.get(it["type"], lambda item: text_part(item["path"]))(it) for it in items]
