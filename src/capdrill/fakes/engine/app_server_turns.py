"""The turns and items of an app server's thread, as its client is told of them."""

import time
from dataclasses import dataclass

from capdrill.fakes.engine import session
from capdrill.fakes.engine.conversation import Content, Conversation, text_part
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Json, new_uuid
from capdrill.fakes.engine.rpc import INVALID_REQUEST, Peer, RpcError
from capdrill.fakes.engine.session import Session


@dataclass
class Thread:
    peer: Peer
    session: Session
    # The id of the turn that is running.
    turn: str = ""


class Exchange(session.Exchange):
    """One input. Its request is answered when it begins a turn, or joins one."""

    def __init__(
        self, thread: Thread, request: Json, items: Json, content: Content, steering: bool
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
            self._thread.peer.answer(request, turn)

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
        answer = self._thread.peer.ask(
            "item/commandExecution/requestApproval", {**question, "startedAtMs": _now()}
        )
        if (decision := (answer or {}).get("decision")) == "cancel":
            self._thread.session.cancel()
        if decision not in ("accept", "acceptForSession"):
            self._command["status"] = "declined"
            return "no"
        return "once" if decision == "accept" else "always"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        ending = {"status": "completed" if succeeded else "failed", "aggregatedOutput": output}
        self._item("completed", ending | self._command)

    def end(self, reason: str, meta: Json = None) -> None:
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
            self._thread.peer.refuse(self._request, refusal)

    def _flush(self) -> None:
        reply, self._reply = self._reply, {}
        if reply:
            self._item("completed", reply)

    def _item(self, moment: str, item: Json) -> None:
        self._notify(f"item/{moment}", item=item, turnId=self._turn, **{f"{moment}AtMs": _now()})

    def _notify(self, method: str, **params: Json) -> None:
        self._thread.peer.notify(
            method, {"threadId": self._thread.session.conversation.id, **params}
        )


def past_turns(conversation: Conversation) -> list[Json]:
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
