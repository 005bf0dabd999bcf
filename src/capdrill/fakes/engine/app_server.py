"""The agent's side of Codex's app server. A mode is a sandbox and an approval policy."""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from capdrill.fakes.engine.conversation import Content, FakeConversation, image_in, text_part
from capdrill.fakes.engine.invocation import Invocation
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Failure, Json, Personality, new_uuid
from capdrill.fakes.engine.rpc import INVALID_REQUEST, RpcAgent, RpcError
from capdrill.fakes.engine.session import ClientPrompt, FakeSession
from capdrill.fakes.engine.store import FakeStore


class CodexThread:
    def __init__(self, agent: RpcAgent, session: FakeSession) -> None:
        self.agent, self.session = agent, session
        # The id of the turn that is running.
        self.turn = ""


class AppServerAgent(RpcAgent):
    def __init__(self, fake: Personality, line: Invocation) -> None:
        super().__init__(envelope={})
        self._fake, self._line, self._store = fake, line, FakeStore(fake)
        self._threads: dict[str, CodexThread] = {}
        self._greeted = False

    def handle(self, message: dict[str, Json]) -> None:
        if "id" in message:
            self._take_request(message["id"], message["method"], message.get("params") or {})

    def shut_down(self) -> None:
        for thread in self._threads.values():
            thread.session.stop()

    def _take_request(self, number: Json, method: str, params: Json) -> None:
        try:
            if not (self._greeted or method == "initialize"):
                raise Failure("Not initialized")
            if method in ("turn/start", "turn/steer"):
                self._take_input(number, params, steering=method == "turn/steer")
                return
            self.answer(number, result := self._method(method)(params))
            if method in ("thread/start", "thread/fork"):
                self.notify("thread/started", {"thread": result["thread"]})
        except Failure as failure:
            self.refuse(number, RpcError(INVALID_REQUEST, str(failure)))
        except (KeyError, TypeError, AttributeError) as error:
            complaint = f"Invalid request: missing field or wrong type: {error}"
            self.refuse(number, RpcError(INVALID_REQUEST, complaint))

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
            "isDefault": name == self._fake.default_model(),
            "defaultReasoningEffort": "medium",
            "supportedReasoningEfforts": [],
        }

    def _start(self, params: Json) -> Json:
        conversation, line = FakeConversation(self._fake, os.path.realpath(".")), self._line
        flags = {"sandbox": "mode", "approvalPolicy": "approval", "model": "model"}
        self._choose(conversation, {key: line.get(setting) for key, setting in flags.items()})
        return self._open(conversation, params)

    def _resume(self, params: Json) -> Json:
        return self._open(self._find(params), params)

    def _fork(self, params: Json) -> Json:
        clone = self._store.fork(self._find(params))
        self._store.save(clone)
        return self._open(clone, params)

    def _find(self, params: Json) -> FakeConversation:
        if thread := self._threads.get(params["threadId"]):
            return thread.session.conversation
        return self._store.reopen(params["threadId"], os.path.realpath("."))

    def _open(self, conversation: FakeConversation, params: Json) -> Json:
        self._store.attach(conversation)
        self._choose(conversation, params)
        if conversation.id not in self._threads:
            session = FakeSession(self._store, conversation, self._line.argv)
            self._threads[conversation.id] = CodexThread(self, session)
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

    def _describe(self, conversation: FakeConversation) -> Json:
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
            "turns": _past_turns(conversation),
        }

    def _choose(self, conversation: FakeConversation, params: Json) -> None:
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
        prompt = AppServerPrompt(
            thread, number, params["input"], _content(params["input"]), steering
        )
        if steering:
            self._require_turn(thread, params["expectedTurnId"])
            thread.session.steer(prompt)
        else:
            self._choose(thread.session.conversation, params)
            thread.session.prompt(prompt)

    def _interrupt(self, params: Json) -> Json:
        thread = self._thread(params)
        self._require_turn(thread, params["turnId"])
        thread.session.on_cancel()
        self.withdraw(lambda asked: asked["threadId"] == params["threadId"])
        return {}

    def _require_turn(self, thread: CodexThread, name: str) -> None:
        if thread.turn != name:
            raise Failure(f"{name} is not the active turn" if thread.turn else "no active turn")

    def _thread(self, params: Json) -> CodexThread:
        if params["threadId"] not in self._threads:
            raise Failure(f"thread not found: {params['threadId']}")
        return self._threads[params["threadId"]]


class AppServerPrompt(ClientPrompt):
    """One input. Its request is answered when it begins a turn, or joins one."""

    def __init__(
        self, thread: CodexThread, request: Json, items: Json, content: Content, steering: bool
    ) -> None:
        self.content = content
        self._thread, self._request, self._items, self._steering = thread, request, items, steering
        self._turn, self._leads = "", False
        self._reply: dict[str, Json] = {}
        self._command: dict[str, Json] = {}

    def began(self) -> None:
        self._thread.turn, self._leads = new_uuid(), True
        self.joined()
        self._notify("turn/started", turn=_turn(self._turn, "inProgress"))

    def joined(self) -> None:
        self._turn, request, self._request = self._thread.turn, self._request, None
        turn = (
            {"turnId": self._turn} if self._steering else {"turn": _turn(self._turn, "inProgress")}
        )
        if request is not None:
            self._thread.agent.answer(request, turn)

    def accepted(self) -> None:
        item = {"type": "userMessage", "id": new_uuid(), "content": self._items}
        self._item("started", item)
        self._item("completed", item)

    def said(self, text: str) -> None:
        if not self._reply:
            self._reply = {"type": "agentMessage", "id": new_uuid(), "text": ""}
            self._item("started", self._reply)
        self._reply["text"] += text
        about = {"turnId": self._turn, "itemId": self._reply["id"]}
        self._notify("item/agentMessage/delta", delta=text, **about)

    def tool_began(self, call: str, command: str) -> None:
        self._flush()
        about = {"command": command, "cwd": self._thread.session.conversation.cwd}
        self._command = {"type": "commandExecution", "id": call, "commandActions": [], **about}
        self._item("started", self._command | {"status": "inProgress"})

    def permits(self, call: str, command: str) -> Permit:
        conversation = self._thread.session.conversation
        question = {"threadId": conversation.id, "turnId": self._turn, "itemId": call}
        question |= {"command": command, "cwd": conversation.cwd}
        answer = self._thread.agent.ask(
            "item/commandExecution/requestApproval", {**question, "startedAtMs": _now()}
        )
        if (decision := (answer or {}).get("decision")) == "cancel":
            self._thread.session.on_cancel()
        if decision not in ("accept", "acceptForSession"):
            self._command["status"] = "declined"
            return "no"
        return "once" if decision == "accept" else "always"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        ending = {"status": "completed" if succeeded else "failed", "aggregatedOutput": output}
        self._item("completed", ending | self._command)

    def end(self, reason: str) -> None:
        self._complete("interrupted" if reason == "cancelled" else "completed", None)

    def fail(self, message: str) -> None:
        if self._leads:
            self._notify("error", error={"message": message}, turnId=self._turn, willRetry=False)
        self._complete("failed", {"message": message})

    def _complete(self, status: str, error: Json) -> None:
        if self._leads:
            self._flush()
            self._thread.turn, self._leads = "", False
            self._notify("turn/completed", turn=_turn(self._turn, status) | {"error": error})
        elif self._request is not None:
            refusal = RpcError(INVALID_REQUEST, error["message"] if error else status)
            self._thread.agent.refuse(self._request, refusal)

    def _flush(self) -> None:
        reply, self._reply = self._reply, {}
        if reply:
            self._item("completed", reply)

    def _item(self, moment: str, item: Json) -> None:
        self._notify(f"item/{moment}", item=item, turnId=self._turn, **{f"{moment}AtMs": _now()})

    def _notify(self, method: str, **params: Json) -> None:
        self._thread.agent.notify(
            method, {"threadId": self._thread.session.conversation.id, **params}
        )


def _past_turns(conversation: FakeConversation) -> list[Json]:
    turns: list[Json] = []
    for number, (role, text) in enumerate(conversation.transcript()):
        if role == "user":
            turns.append(_turn(f"turn-{len(turns) + 1}", "completed"))
            item: Json = {"type": "userMessage", "content": [text_part(text)]}
        else:
            item = {"type": "agentMessage", "text": text}
        turns[-1]["items"].append({"id": f"item-{number + 1}", **item})
    return turns


def _turn(name: str, status: str) -> dict[str, Json]:
    return {"id": name, "status": status, "items": []}


def _now() -> int:
    return time.time_ns() // 10**6


def _content(items: Json) -> Content:
    parts: dict[str, Callable[[Json], Json]] = {
        "text": lambda item: text_part(item["text"]),
        "image": lambda item: {"type": "image_url", "image_url": {"url": item["url"]}},
        "localImage": lambda item: image_in(Path(item["path"])),
    }
    return [parts.get(it["type"], lambda item: text_part(item["path"]))(it) for it in items]
