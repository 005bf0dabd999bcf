"""The messages of ACP v1, and what v2 says differently."""

from capdrill.fakes.engine import session
from capdrill.fakes.engine.conversation import Content, Conversation, text_part
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Json, Personality, new_uuid
from capdrill.fakes.engine.rpc import INTERNAL_ERROR, Peer, RpcError

PERMISSION_OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]


class Exchange(session.Exchange):
    """One prompt as a v1 client sees it. A prompt that came as steering has no request."""

    def __init__(self, peer: Peer, session: str, request: Json, content: Content) -> None:
        self.content = content
        self.ended = False
        self._peer = peer
        self._session = session
        self._request = request
        self._usage: dict[str, Json] = {}

    def joined(self) -> None:
        self.accepted()

    def said(self, text: str) -> None:
        self._update("agent_message_chunk", content=text_part(text))

    def thought(self, text: str) -> None:
        self._update("agent_thought_chunk", messageId=new_uuid(), content=text_part(text))

    def changed(self, call: str, path: str, text: str) -> None:
        self._update("tool_call_update", toolCallId=call, content=[self._diff(path, text)])

    def spent(self, input_tokens: int) -> None:
        totals = {"inputTokens": input_tokens, "outputTokens": 0, "totalTokens": input_tokens}
        self._usage = {"usage": totals}

    def replay(self, role: str, text: str) -> None:
        self._update(f"{role}_message_chunk", content=text_part(text))

    def tool_began(self, call: str, command: str) -> None:
        self._update("tool_call", **_tool_call(call, command))

    def permits(self, call: str, command: str) -> Permit:
        params = {"sessionId": self._session, "options": PERMISSION_OPTIONS}
        answer = self._peer.ask("session/request_permission", params | self._about(call, command))
        chosen = answer and answer.get("outcome", {}).get("optionId")
        return "once" if chosen == "allow" else "always" if chosen == "always" else "no"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        status = "completed" if succeeded else "failed"
        content = [{"type": "content", "content": text_part(output)}]
        self._update("tool_call_update", toolCallId=call, status=status, content=content)

    def end(self, reason: str, meta: Json = None) -> None:
        if not self.ended and self._request is not None:
            extra = {"_meta": meta} if meta else {}
            self._peer.answer(self._request, {"stopReason": reason, **self._usage, **extra})
        self.ended = True

    def fail(self, message: str) -> None:
        if not self.ended and self._request is not None:
            self._peer.refuse(self._request, RpcError(INTERNAL_ERROR, message))
        self.ended = True

    def _about(self, call: str, command: str) -> dict[str, Json]:
        return {"toolCall": _tool_call(call, command)}

    def _diff(self, path: str, text: str) -> Json:
        return {"type": "diff", "path": path, "newText": text}

    def _update(self, kind: str, /, **fields: Json) -> None:
        update = {"sessionUpdate": kind, **fields}
        self._peer.notify("session/update", {"sessionId": self._session, "update": update})


class ExchangeV2(Exchange):
    """The request is answered when the prompt is taken in, and an idle state ends the turn."""

    def __init__(self, peer: Peer, session: str, request: Json, content: Content) -> None:
        super().__init__(peer, session, request, content)
        self._reply_id = new_uuid()
        self._running = False

    def accepted(self) -> None:
        message, self._running = new_uuid(), True
        if self._request is not None:
            self._peer.answer(self._request, {"messageId": message})
        words = [part for part in self.content if part["type"] == "text"]
        self._update("user_message", messageId=message, content=words)
        self._update("state_update", state="running")

    def said(self, text: str) -> None:
        self._update("agent_message_chunk", messageId=self._reply_id, content=text_part(text))

    def replay(self, role: str, text: str) -> None:
        self._update(f"{role}_message", messageId=new_uuid(), content=[text_part(text)])

    def tool_began(self, call: str, command: str) -> None:
        self._reply_id = new_uuid()
        self._update("tool_call_update", **_tool_call(call, command))

    def end(self, reason: str, meta: Json = None) -> None:
        if not self._running:
            super().fail(f"The prompt was not taken in: {reason}")
        self._idle(stopReason=reason, **self._usage, **({"_meta": meta} if meta else {}))

    def fail(self, message: str) -> None:
        if not self._running:
            super().fail(message)
        self._idle(stopReason="error", error={"code": INTERNAL_ERROR, "message": message})

    def _diff(self, path: str, text: str) -> Json:
        return {"type": "diff", "changes": [{"operation": "modify", "path": path}]}

    def _idle(self, **fields: Json) -> None:
        if not self.ended:
            self.ended = True
            self._update("state_update", state="idle", **fields)

    def _about(self, call: str, command: str) -> dict[str, Json]:
        subject = {"type": "tool_call", "toolCall": _tool_call(call, command)}
        return {"title": command, "subject": subject}


def greeting(fake: Personality, version: int) -> dict[str, Json]:
    """The answer to `initialize`."""
    info = {"name": f"fake-{fake.name}", "version": fake.version}
    images = not fake.has("images-unadvertised")
    http = bool(fake.data.get("tools")) and not fake.has("mcp-only-on-stdio")
    session: dict[str, Json] = {}
    if not (fake.has("no-fork") or fake.has("fork-unadvertised")):
        session["fork"] = {}
    answer: dict[str, Json] = {"protocolVersion": version, "authMethods": []}
    if not fake.has("no-steering"):
        answer["_meta"] = {"steering": {"supported": True}}
    if version == 2:
        session["prompt"] = {"embeddedContext": {}} | ({"image": {}} if images else {})
        session["mcp"] = {"stdio": {}} | ({"http": {}} if http else {})
        return answer | {"info": info, "capabilities": {"session": session}}
    if not fake.has("no-resume"):
        session["resume"] = {}
    if not fake.has("no-list"):
        session["list"] = {}
    capabilities = {
        "loadSession": not fake.has("no-load"),
        "promptCapabilities": {"image": images, "embeddedContext": True},
        "mcpCapabilities": {"http": http},
        "sessionCapabilities": session,
    }
    return answer | {"agentInfo": info, "agentCapabilities": capabilities}


def settings(fake: Personality, version: int, conversation: Conversation) -> dict[str, Json]:
    """The modes and options, as the answers that open a session give them."""

    def option(name: str, current: str, values: list[str]) -> dict[str, Json]:
        return {
            "configId" if version == 2 else "id": name,
            "name": name.title(),
            "category": name,
            "type": "select",
            "currentValue": current,
            "options": [{"value": value, "name": value} for value in values],
        }

    models = list(dict.fromkeys([fake.default_model, *fake.models]))
    answer: dict[str, Json] = {"configOptions": [option("model", conversation.model, models)]}
    if fake.has("no-modes"):
        return answer
    answer["configOptions"].append(option("mode", conversation.mode, list(fake.modes)))
    if version == 1:
        modes = [{"id": mode, "name": mode} for mode in fake.modes]
        answer["modes"] = {"currentModeId": conversation.mode, "availableModes": modes}
    return answer


def _tool_call(call: str, command: str) -> dict[str, Json]:
    return {
        "toolCallId": call,
        "title": command,
        "kind": "execute",
        "status": "pending",
        "rawInput": {"command": command},
    }
