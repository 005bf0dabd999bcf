"""Codex's app server in ACP's words. An item or a request that is not known may be a write."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.protocols import acp_words as acp
from capdrill.restore.protocols.acp_words import Said, Trouble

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
_CHOICES = (
    *("model", "modelProvider", "sandbox", "sandboxPolicy", "approvalPolicy"),
    *("approvalsReviewer", "runtimeWorkspaceRoots"),
)
_ROLLED_BACK = Trouble.DISTURBED, "turns were rolled back, and their files were not"
# By the request that has succeeded, or by the notification.
_TROUBLES: dict[str, tuple[Trouble, str | None]] = {
    **dict.fromkeys(("thread/archive", "thread/archived"), (Trouble.GONE, "it was archived")),
    **dict.fromkeys(("thread/unarchive", "thread/unarchived"), (Trouble.GONE, None)),
    **dict.fromkeys(("thread/rollback", "thread/revert", "thread/reverted"), _ROLLED_BACK),
    "thread/deleted": (Trouble.GONE, "the session was deleted"),
}
# Codex reports lost writes only as a warning, with no code.
_NOT_SAVED = re.compile(r"failed to (save|persist|record)", re.IGNORECASE)


@dataclass(frozen=True)
class _Settings:
    """Only what the agent has stated, or has accepted."""

    cwd: Json = None
    sandbox: str | None = None
    approval: str | None = None
    # The model, and all that says what the thread may do beyond the names in its mode.
    others: Mapping[str, Json] = field(default_factory=dict)

    @property
    def mode(self) -> str | None:
        return self.sandbox and self.approval and f"{self.sandbox}, {self.approval}"

    @property
    def stated(self) -> dict[str, Json]:
        return acp.settings(mode=self.mode, **self.others)

    def under(self, fields: Json) -> "_Settings":
        cwd, approval = dig(fields, "cwd") or self.cwd, dig(fields, "approvalPolicy")
        sandbox = dig(fields, "sandboxPolicy", "type") or dig(fields, "sandbox", "type")
        return _Settings(
            cwd,
            short(sandbox) or self.sandbox,
            "granular" if isinstance(approval, dict) else short(approval) or self.approval,
            {**self.others, **_others(fields, cwd)},
        )


def _others(fields: Json, cwd: Json) -> dict[str, Json]:
    names = ("model", "modelProvider", "approvalsReviewer")
    found = {name: value for name in names if (value := dig(fields, name))}
    if isinstance(policy := dig(fields, "sandboxPolicy") or dig(fields, "sandbox"), dict):
        found["sandbox's reach"] = _without_defaults(policy)
    if approval := dig(fields, "approvalPolicy"):
        found["set of approval rules"] = _without_defaults(dig(approval, "granular"))
    if isinstance(roots := dig(fields, "runtimeWorkspaceRoots"), list):
        found["list of further workspace roots"] = [root for root in roots if root != cwd]
    return {name: acp.whole(value) for name, value in found.items()}


def _without_defaults(policy: Json) -> dict[str, Json]:
    """A client leaves out what is switched off, and the agent spells it out."""
    pairs = policy.items() if isinstance(policy, dict) else ()
    return {key: value for key, value in pairs if value and value != "restricted" and key != "type"}


class AppServerTranslator:
    def __init__(self) -> None:
        self._requests: dict[str, tuple[str, dict[str, Json]]] = {}
        self._threads: dict[str, _Settings] = {}

    def speaks(self, message: Json) -> bool:
        return isinstance(message, dict) and bool({"method", "id"} & message.keys())

    def from_client(self, message: dict[str, Json]) -> Iterator[Said]:
        method, params = str(message.get("method")), message.get("params")
        number, thread = message.get("id"), dig(params, "threadId")
        if is_request := {"method", "id"} <= message.keys():
            keys = ("threadId", "cwd", "ephemeral", "processHandle", *_CHOICES)
            keep(
                self._requests, identity(number), (method, {key: dig(params, key) for key in keys})
            )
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
        elif is_request and method not in (*_OPENING, "initialize"):
            command = dig(params, "command")
            words = " ".join(map(str, command[:20])) if isinstance(command, list) else command
            yield acp.extension(number, method, words or dig(params, "tool") or dig(params, "path"))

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
            elif method in _OPENING:
                yield from self._opened(number, method, params, result)
            elif method in _INPUT:
                turn = dig(result, "turn", "id") or dig(result, "turnId")
                yield from self._chosen(params["threadId"], params)
                yield acp.answer(number, messageId=turn)
            else:
                yield acp.answer(number)
                yield from self._granted(method, params)

    def _granted(self, method: str, params: dict[str, Json]) -> Iterator[Said]:
        yield from _troubles(method, params["threadId"])
        if method == "thread/settings/update":
            yield from self._chosen(params["threadId"], params)
        elif method == "process/spawn":  # it runs on until `process/exited`
            yield acp.extension(
                ["process", params["processHandle"]], method, params["processHandle"]
            )

    def _opened(self, number: Json, method: str, params: Json, result: Json) -> Iterator[Said]:
        thread, now = dig(result, "thread", "id"), _Settings().under(result)
        keep(self._threads, identity(thread), now)
        if method == "thread/resume":
            yield acp.request(number, "session/resume", sessionId=params["threadId"], cwd=now.cwd)
        else:
            yield acp.request(number, "session/new", cwd=now.cwd)
        yield acp.answer(number, sessionId=thread, **now.stated)
        if params["ephemeral"] or dig(result, "thread", "ephemeral"):
            yield acp.trouble(Trouble.UNSAVED, thread, "the thread is ephemeral")
        # One half of a mode is no choice of the whole: the other half may have been reset.
        sandbox = re.sub(r"-(\w)", lambda found: found[1].upper(), str(params["sandbox"]))
        asked = _Settings(now.cwd, sandbox).under(params)
        if asked.mode == now.mode:
            yield from acp.choice(thread, "mode", now.mode)
        for name, value in asked.others.items():
            if value == now.others.get(name):
                yield from acp.choice(thread, name, value)

    def _chosen(self, thread: Json, params: Json) -> Iterator[Said]:
        now = self._threads.get(identity(thread), _Settings()).under(params)
        keep(self._threads, identity(thread), now)
        if params["sandboxPolicy"] and params["approvalPolicy"]:
            yield from acp.choice(thread, "mode", now.mode)
        else:
            yield acp.update(thread, "current_mode_update", currentModeId=now.mode)
        for name, value in _others(params, now.cwd).items():
            yield from acp.choice(thread, name, value)

    def _move(self, thread: Json, cwd: Json) -> Iterator[Said]:
        """A turn may name another folder. In ACP only a reopening can."""
        now = self._threads.get(identity(thread))
        if now and cwd not in (None, now.cwd):
            yield acp.request("cwd", "session/resume", sessionId=thread, cwd=cwd)
            yield acp.answer("cwd", **now.stated)

    def _notified(self, method: Json, params: Json) -> Iterator[Said]:
        thread = dig(params, "threadId")
        if method == "turn/started":
            yield acp.update(thread, "state_update", state="running")
        elif method == "turn/completed":
            status = str(dig(params, "turn", "status"))
            has_error = status == "completed" and dig(params, "turn", "error")
            reason = "an error" if has_error else _ENDINGS.get(status, status)
            yield acp.update(thread, "state_update", state="idle", stopReason=reason)
        elif method in ("item/started", "item/completed"):
            yield from _item(thread, dig(params, "item"), ended=method == "item/completed")
        elif method == "thread/settings/updated" and identity(thread) in self._threads:
            now = self._threads[identity(thread)].under(dig(params, "threadSettings"))
            self._threads[identity(thread)] = now
            yield acp.update(thread, "config_option_update", **now.stated)
        elif method == "process/exited":
            yield acp.answer(["process", dig(params, "processHandle")])
        elif method in ("warning", "error"):
            yield from self._complained(method, params)
        elif dig(params, "status", "type") == "systemError":
            yield acp.trouble(Trouble.DISTURBED, thread, "the thread has had a system error")
        else:
            yield from _troubles(str(method), thread)

    def _complained(self, method: str, params: Json) -> Iterator[Said]:
        thread = dig(params, "threadId")
        text = short(dig(params, "message") or dig(params, "error", "message"))
        if _NOT_SAVED.search(text or ""):
            yield acp.trouble(Trouble.UNSAVED, thread, f"the agent reported: {text}")
        elif method == "error":
            yield acp.trouble(Trouble.DISTURBED, thread, f"the agent reported an error ({text})")


def _troubles(method: str, thread: Json) -> Iterator[Said]:
    if method in _TROUBLES:
        kind, what = _TROUBLES[method]
        yield acp.trouble(kind, thread, what)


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
