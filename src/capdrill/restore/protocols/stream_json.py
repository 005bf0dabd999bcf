"""Claude's stream-json in ACP's words.

- A process has one session. Its flags may name it; otherwise the first turn's `init` does.
- `init` shows that the oldest new input was taken, and any that an earlier turn left over. Of
  further ones only the `result` can tell, by their uuids.
- A tool or a control request that is not known here may be a write.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.protocols import acp_words as acp
from capdrill.restore.protocols.acp_words import Said, Trouble

_KINDS = {
    **dict.fromkeys(("Read", "NotebookRead", "TaskOutput", "BashOutput"), "read"),
    **dict.fromkeys(("Glob", "Grep", "LS", "ToolSearch"), "search"),
    **dict.fromkeys(("WebFetch", "WebSearch"), "fetch"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    "Bash": "execute",
}
_CHOICES = {"set_permission_mode": "mode", "set_model": "model"}
# A process may well end before it has answered these.
_OF_THE_PROCESS = ("initialize", "interrupt", "end_session", "mcp_message")
_WHOLE_REPLY = (None, "end_turn", "stop_sequence")
_TASK_ENDINGS = {"completed": "completed", "failed": "failed", "killed": "failed"}


@dataclass
class _Input:
    prompt: list[Json]
    left_over: bool = False


class StreamJsonTranslator:
    def __init__(self, argv: Sequence[Json], cwd: Json, process: Json) -> None:
        self._flags, self._cwd = _flags(argv), cwd
        resumed = self._flags.get("--resume") or self._flags.get("-r")
        self._resumed = None if "--fork-session" in self._flags else resumed
        self._stand_in = f"unnamed-{short(process)}"
        self._session: str | None = None
        self._reopening = False
        self._numbers = itertools.count(1)
        self._unaccepted: dict[str, _Input] = {}
        self._asked: dict[str, None] = {}

    def speaks(self, message: Json) -> bool:
        return isinstance(dig(message, "type"), str)

    def from_client(self, message: dict[str, Json]) -> Iterator[Said]:
        yield from self._begin()
        subtype = str(dig(message, "request", "subtype"))
        number = identity(message.get("request_id"))
        if message["type"] == "user":
            if self._session is None:
                yield from self._open(self._stand_in, "session/new")
            content = dig(message, "message", "content")
            blocks = [{"text": content}] if isinstance(content, str) else objects(content)[:10]
            prompt = [{"type": it.get("type"), "text": short(it.get("text"))} for it in blocks]
            name = short(message.get("uuid")) or f"input-{next(self._numbers)}"
            keep(self._unaccepted, name, _Input(prompt))
            yield self._prompt(name)
        elif subtype == "interrupt" and self._session:
            yield acp.notice("session/cancel", self._session)
        elif (setting := _CHOICES.get(subtype)) and self._session:
            keep(self._asked, number, None)
            chosen = {f"{setting}Id": dig(message, "request", setting) or "default"}
            yield acp.request(number, f"session/set_{setting}", sessionId=self._session, **chosen)
        elif message["type"] == "control_request" and subtype not in _OF_THE_PROCESS:
            keep(self._asked, number, None)
            yield acp.extension(number, subtype, dig(message, "request", "tool"))

    def from_agent(self, message: dict[str, Json]) -> Iterator[Said]:
        yield from self._begin()
        match message["type"], message.get("subtype"):
            case "control_response", _:
                yield from self._answered(message.get("response"))
            case "system", "init":
                yield from self._turn_began(message)
            case _ if self._session is None:
                return
            case "system", _:
                yield from self._told(message)
            case "conversation_reset", _:
                yield acp.trouble(Trouble.DISTURBED, self._session, "the conversation was cleared")
            case "assistant" | "user", _:
                yield from self._content(message)
            case "result", _:
                yield from self._turn_ended(message)

    def _begin(self) -> Iterator[Said]:
        if self._resumed and self._session is None:
            self._session, self._reopening = self._resumed, True
            yield acp.request("open", "session/resume", sessionId=self._session, cwd=self._cwd)

    def _open(self, session: str, method: str) -> Iterator[Said]:
        self._session = session
        named = {"sessionId": session} if method == "session/resume" else {}
        yield acp.request("open", method, cwd=self._cwd, **named)
        yield from self._opened()

    def _opened(self) -> Iterator[Said]:
        self._reopening = False
        yield acp.answer("open", sessionId=self._session)
        if "--no-session-persistence" in self._flags:
            yield acp.trouble(
                Trouble.UNSAVED, self._session, "it ran with --no-session-persistence"
            )
        mode = self._flags.get("--permission-mode")
        if "--dangerously-skip-permissions" in self._flags:
            mode = "bypassPermissions"
        for setting, value in (("mode", mode), ("model", self._flags.get("--model"))):
            yield from acp.choice(self._session, setting, value) if value else ()

    def _answered(self, response: Json) -> Iterator[Said]:
        number, body = identity(dig(response, "request_id")), dig(response, "response")
        succeeded = dig(response, "subtype") == "success"
        if succeeded and self._reopening:
            yield from self._opened()
        if version := dig(body, "claude_code_version"):
            yield from acp.greeting("stream-json", version)
        if number in self._asked:
            del self._asked[number]
            yield acp.answer(number) if succeeded else acp.refusal(number, dig(response, "error"))
        elif (mode := dig(body, "current_permission_mode")) and self._session:
            yield acp.update(self._session, "current_mode_update", currentModeId=mode)

    def _turn_began(self, init: dict[str, Json]) -> Iterator[Said]:
        yield from acp.greeting("stream-json", init.get("claude_code_version"))
        named = short(init.get("session_id"))
        if named and named != self._session:
            yield from self._move_to(named, init.get("cwd"))
        elif self._reopening:
            yield from self._opened()
        old = sum(sent.left_over for sent in self._unaccepted.values())
        yield from self._accept([*self._unaccepted][: old + 1])
        stated = acp.settings(
            model=init.get("model"),
            mode=init.get("permissionMode"),
            apiKeySource=init.get("apiKeySource"),
        )
        yield acp.update(self._session, "config_option_update", **stated)
        yield acp.update(self._session, "state_update", state="running")

    def _move_to(self, session: str, cwd: Json) -> Iterator[Said]:
        """The input that waits was for this session, and not for the one that it was noted in."""
        if (before := self._session) == self._stand_in:
            yield acp.notice(acp.WITHDRAW, self._session)
        elif self._session:
            yield acp.refusal("open", f"the agent went on in {session}")
            yield from (acp.refusal(name, "it went elsewhere") for name in self._unaccepted)
        self._cwd = cwd or self._cwd
        comes_back = {"--continue", "-c", "--resume", "-r"} & self._flags.keys()
        is_new = "--fork-session" in self._flags or not comes_back
        yield from self._open(session, "session/new" if is_new else "session/resume")
        if before and before == self._resumed:
            yield acp.request("open", "session/resume", sessionId=session)
            yield acp.refusal("open", f"it was asked for {before}, and named this one")
        yield from map(self._prompt, self._unaccepted)

    def _turn_ended(self, result: dict[str, Json]) -> Iterator[Said]:
        if self._reopening:
            yield acp.refusal("open", result.get("errors") or result.get("subtype"))
            return
        if isinstance(named := result.get("user_message_uuids"), list):
            yield from self._accept([name for name in self._unaccepted if name in named])
        for sent in self._unaccepted.values():
            sent.left_over = True
        yield acp.update(self._session, "state_update", state="running")
        yield acp.update(self._session, "state_update", state="idle", stopReason=_ending(result))

    def _told(self, message: dict[str, Json]) -> Iterator[Said]:
        session, task = self._session, f"task-{short(message.get('task_id'))}"
        match message.get("subtype"):
            case "status":
                if mode := message.get("permissionMode"):
                    yield acp.update(session, "current_mode_update", currentModeId=mode)
                if message.get("status") == "compacting":
                    yield acp.update(session, "compaction_update", status="in_progress")
                elif message.get("compact_result") == "failed":
                    yield acp.update(session, "compaction_update", status="failed")
            case "compact_boundary":
                name = message.get("uuid")
                yield acp.update(
                    session, "compaction_update", compactionId=name, status="completed"
                )
            case "task_started":
                about = {"title": message.get("description"), "status": "in_progress"}
                yield acp.update(session, "tool_call", toolCallId=task, **about)
            case "task_notification":
                status = "completed" if message.get("status") == "completed" else "failed"
                yield acp.update(session, "tool_call_update", toolCallId=task, status=status)
            case "task_updated" if state := dig(message, "patch", "status"):
                status = _TASK_ENDINGS.get(str(state), "in_progress")
                yield acp.update(session, "tool_call_update", toolCallId=task, status=status)
            case "session_writes_lost" | "mirror_error":
                named = message.get("transcript_session_ids")
                for each in named[:50] if isinstance(named, list) and named else [session]:
                    yield acp.trouble(Trouble.UNSAVED, each, _complaint(message))
            case _ if any(map(message.get, ("error", "error_code", "failed"))):
                yield acp.trouble(Trouble.DISTURBED, session, _complaint(message))

    def _content(self, message: dict[str, Json]) -> Iterator[Said]:
        session = self._session
        if message["type"] == "assistant" and not message.get("parent_tool_use_id"):
            yield acp.update(session, "agent_message", messageId=message.get("uuid"))
        for block in objects(dig(message, "message", "content")):
            if block.get("type") == "tool_use":
                name, given = str(block.get("name")), block.get("input")
                title = dig(given, "command") or f"{name} {dig(given, 'file_path') or ''}".strip()
                call = {"toolCallId": block.get("id"), "kind": _KINDS.get(name, "other")}
                yield acp.update(session, "tool_call", title=title, status="in_progress", **call)
            elif block.get("type") == "tool_result":
                call = {"toolCallId": block.get("tool_use_id")}
                status = "failed" if block.get("is_error") else "completed"
                yield acp.update(session, "tool_call_update", status=status, **call)

    def _prompt(self, name: str) -> Said:
        prompt = self._unaccepted[name].prompt
        return acp.request(name, "session/prompt", sessionId=self._session, prompt=prompt)

    def _accept(self, names: list[str]) -> Iterator[Said]:
        for name in names:
            del self._unaccepted[name]
            yield acp.answer(name, messageId=name)


def _ending(result: dict[str, Json]) -> str:
    """A result says in four fields how its turn ended, and all must say that it was normal."""
    reason, subtype = short(result.get("terminal_reason")), short(result.get("subtype"))
    if reason not in (None, "completed"):
        return "cancelled" if "aborted" in str(reason) else str(reason)
    if subtype != "success":
        return subtype or "no stated ending"
    if result.get("is_error"):
        return "an error"
    stop = short(result.get("stop_reason"))
    # A structured answer is given by a call of a tool.
    is_structured = stop == "tool_use" and result.get("structured_output") is not None
    return "end_turn" if stop in _WHOLE_REPLY or is_structured else str(stop)


def _complaint(message: dict[str, Json]) -> str:
    cause = short(message.get("error_code")) or short(message.get("error"))
    return f"the agent reported {short(message.get('subtype'))}" + (f" ({cause})" if cause else "")


def _flags(argv: Sequence[Json]) -> dict[str, str]:
    """Each with the word after it, whether or not that is its value."""
    words, found = [str(word) for word in argv], {}
    for word, following in itertools.pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        found[name] = value if equals else "" if following.startswith("-") else following
    return found
