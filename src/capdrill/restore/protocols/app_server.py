"""Codex's app server in ACP's words. An item of a kind that is not known here may be a write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.protocols import acp_words as acp
from capdrill.restore.protocols.acp_words import Said

_OPENING = ("thread/start", "thread/fork", "thread/resume")
_INPUT = ("turn/start", "turn/steer")
_AS_IS = {"thread/unsubscribe": "session/close", "thread/delete": "session/delete"}
_NO_CALL = (
    *("userMessage", "hookPrompt", "reasoning", "plan", "functionCallOutput", "sleep"),
    *("subAgentActivity", "enteredReviewMode", "exitedReviewMode"),
)
_KINDS = {
    "commandExecution": "execute",
    "fileChange": "edit",
    "webSearch": "fetch",
    "imageView": "read",
}
_ENDINGS = {"completed": "end_turn", "interrupted": "cancelled"}
_CHOICES = ("model", "sandbox", "sandboxPolicy", "approvalPolicy")


@dataclass(frozen=True)
class _Settings:
    """Only what the agent has stated, or has accepted."""

    cwd: Json = None
    model: str | None = None
    sandbox: str | None = None
    approval: str | None = None

    @property
    def mode(self) -> str | None:
        return self.sandbox and self.approval and f"{self.sandbox}, {self.approval}"

    def under(self, fields: Json) -> "_Settings":
        sandbox = dig(fields, "sandboxPolicy", "type") or dig(fields, "sandbox", "type")
        approval = dig(fields, "approvalPolicy")
        stated = {
            "cwd": dig(fields, "cwd"),
            "model": short(dig(fields, "model")),
            "sandbox": short(sandbox),
            "approval": "granular" if isinstance(approval, dict) else short(approval),
        }
        return replace(self, **{name: value for name, value in stated.items() if value})


class AppServer:
    def __init__(self) -> None:
        self._requests: dict[str, tuple[str, dict[str, Json]]] = {}
        self._threads: dict[str, _Settings] = {}

    def speaks(self, message: Json) -> bool:
        return isinstance(message, dict) and bool({"method", "id"} & message.keys())

    def from_client(self, message: dict[str, Json]) -> Iterator[Said]:
        method, params = str(message.get("method")), message.get("params")
        number, thread = message.get("id"), dig(params, "threadId")
        if method in (*_OPENING, *_INPUT, *_AS_IS):
            kept = {key: dig(params, key) for key in ("threadId", "cwd", *_CHOICES)}
            keep(self._requests, identity(number), (method, kept))
        if method == "thread/resume":
            yield acp.request(number, "session/resume", sessionId=thread)
        elif method in _INPUT:
            yield from self._move(thread, dig(params, "cwd"))
            prompt = objects(dig(params, "input"))
            yield acp.request(number, "session/prompt", sessionId=thread, prompt=prompt)
        elif method == "turn/interrupt":
            yield acp.notice("session/cancel", thread)
        elif method in _AS_IS:
            yield acp.request(number, _AS_IS[method], sessionId=thread)

    def from_agent(self, message: dict[str, Json]) -> Iterator[Said]:
        number, result = message.get("id"), message.get("result")
        if "method" in message:
            yield from self._notified(message["method"], message.get("params"))
        elif isinstance(agent := dig(result, "userAgent"), str):
            version = re.match(r"[^/]*/(\d\S*)", agent)
            yield from acp.greeting("app-server", version and version[1])
        elif asked := self._requests.pop(identity(number), None):
            method, params = asked
            if message.get("error") is not None or not isinstance(result, dict):
                yield acp.refusal(number, dig(message, "error", "message"))
            elif method in _AS_IS:
                yield acp.answer(number)
            elif method in _OPENING:
                yield from self._opened(number, method, params, result)
            else:
                turn = dig(result, "turn", "id") or dig(result, "turnId")
                yield from self._chosen(params["threadId"], params)
                yield acp.answer(number, messageId=turn)

    def _opened(self, number: Json, method: str, params: Json, result: Json) -> Iterator[Said]:
        thread, now = dig(result, "thread", "id"), _Settings().under(result)
        keep(self._threads, identity(thread), now)
        if method == "thread/resume":
            yield acp.request(number, "session/resume", sessionId=params["threadId"], cwd=now.cwd)
        else:
            yield acp.request(number, "session/new", cwd=now.cwd)
        yield acp.answer(number, sessionId=thread, **acp.settings(now.model, now.mode))
        # One half of a mode is no choice of the whole: the other half may have been reset.
        sandbox = re.sub(r"-(\w)", lambda found: found[1].upper(), str(params["sandbox"]))
        asked = _Settings(sandbox=sandbox).under(params)
        if asked.mode == now.mode:
            yield from acp.choice(thread, "mode", now.mode)
        if asked.model == now.model:
            yield from acp.choice(thread, "model", now.model)

    def _chosen(self, thread: Json, params: Json) -> Iterator[Said]:
        now = self._threads.get(identity(thread), _Settings()).under(params)
        keep(self._threads, identity(thread), now)
        if params["sandboxPolicy"] and params["approvalPolicy"]:
            yield from acp.choice(thread, "mode", now.mode)
        else:
            yield acp.update(thread, "current_mode_update", currentModeId=now.mode)
        if params["model"]:
            yield from acp.choice(thread, "model", now.model)

    def _move(self, thread: Json, cwd: Json) -> Iterator[Said]:
        """A turn may name another folder. In ACP only a reopening can."""
        now = self._threads.get(identity(thread))
        if now and cwd not in (None, now.cwd):
            yield acp.request("cwd", "session/resume", sessionId=thread, cwd=cwd)
            yield acp.answer("cwd", **acp.settings(now.model, now.mode))

    def _notified(self, method: Json, params: Json) -> Iterator[Said]:
        thread = dig(params, "threadId")
        if method == "turn/started":
            yield acp.update(thread, "state_update", state="running")
        elif method == "turn/completed":
            status = str(dig(params, "turn", "status"))
            reason = _ENDINGS.get(status, status)
            yield acp.update(thread, "state_update", state="idle", stopReason=reason)
        elif method in ("item/started", "item/completed"):
            yield from _item(thread, dig(params, "item"), ended=method == "item/completed")
        elif method == "thread/settings/updated" and identity(thread) in self._threads:
            now = self._threads[identity(thread)].under(dig(params, "threadSettings"))
            self._threads[identity(thread)] = now
            yield acp.update(thread, "config_option_update", **acp.settings(now.model, now.mode))


def _item(thread: Json, item: Json, ended: bool) -> Iterator[Said]:
    kind, name = str(dig(item, "type")), dig(item, "id")
    status = dig(item, "status") or ("completed" if ended else "in_progress")
    if kind == "agentMessage":
        yield acp.update(thread, "agent_message", messageId=name)
    elif kind == "contextCompaction":
        yield acp.update(thread, "compaction_update", compactionId=name, status=status)
    elif kind not in _NO_CALL:
        paths = " ".join(str(change.get("path")) for change in objects(dig(item, "changes"))[:10])
        yield acp.update(
            thread,
            "tool_call_update" if ended else "tool_call",
            toolCallId=name,
            title=dig(item, "command") or dig(item, "tool") or paths or kind,
            kind=_KINDS.get(kind, "other"),
            status="in_progress" if not ended else "failed" if status == "declined" else status,
        )
