"""The agent's side of Claude's two-way JSON lines. The process has one conversation."""

import json
import sys
import threading
from itertools import chain
from queue import SimpleQueue

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Content, anthropic_content, text_part
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.invocation import Invocation
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Failure, Json, Personality, new_uuid
from capdrill.fakes.engine.session import ClientPrompt, FakeSession
from capdrill.fakes.engine.store import FakeStore

BYPASS = "bypassPermissions"
USAGE = {"input_tokens": 10, "output_tokens": 5}


class StreamJsonAgent(Overridable):
    def __init__(self, fake: Personality, line: Invocation, record: CallRecord) -> None:
        self.fake, self.line = fake, line
        record.note(**line.wish())
        store = FakeStore(fake, read_only="ephemeral" in line.settings)
        self.session = FakeSession(store, line.open_conversation(store), line.argv)
        # The uuids of the inputs that the coming result answers.
        self.answered: list[str] = []
        self.failed = False
        self._questions: dict[str, SimpleQueue[Json]] = {}
        self._writing, self._listening = threading.Lock(), True

    def serve(self, early: bytes) -> int:
        """The exit status. A turn that is running when the input closes is finished first."""
        try:
            for line in filter(bytes.strip, chain(early.split(b"\n"), sys.stdin.buffer)):
                try:
                    self._handle(json.loads(line))
                except (ValueError, KeyError, TypeError) as error:
                    raise Failure(f"cannot parse a line of streaming input: {error}") from None
            self._listening = False
            self._withdraw_questions()
            self.session.wait_until_idle()
        finally:
            self.session.stop()
        return self.fake.status_after_failed_turn() if self.failed else 0

    def say(self, kind: str, **fields: Json) -> None:
        self._send(
            type=kind, session_id=self.session.conversation.id, **{"uuid": new_uuid()} | fields
        )

    def ask(self, **request: Json) -> Json:
        waiter = self._questions[name := new_uuid()] = SimpleQueue()
        self._send(type="control_request", request_id=name, request=request)
        return waiter.get() if self._listening else None

    def _handle(self, message: dict[str, Json]) -> None:
        match message["type"]:
            case "user":
                self.session.prompt(StreamJsonPrompt(self, message))
            case "control_response":
                if waiter := self._questions.pop(message["response"]["request_id"], None):
                    waiter.put(message["response"].get("response"))
            case "control_request":
                try:
                    answer = {"subtype": "success", "response": self._control(message["request"])}
                except Failure as failure:
                    answer = {"subtype": "error", "error": str(failure)}
                answer["request_id"] = message["request_id"]
                self._send(type="control_response", response=answer)

    def _control(self, request: Json) -> Json:
        conversation = self.session.conversation
        match request["subtype"]:
            case "initialize":
                return self._greeting()
            case "interrupt":
                self.session.on_cancel()
                self._withdraw_questions()
            case "set_permission_mode":
                if (mode := request["mode"]) not in self.fake.modes:
                    raise Failure(f"Cannot set permission mode to {mode}: there is no such mode")
                may_bypass = "may_bypass" in self.line.settings or self.line.get("mode") == BYPASS
                if mode == BYPASS and not may_bypass:
                    raise Failure(f"Cannot set permission mode to {mode} without a launch flag")
                conversation.mode = mode
                return {"mode": mode}
            case "set_model":
                conversation.model = request.get("model") or self.fake.default_model()
            case "mcp_status":
                return {"mcpServers": []}
            case other:
                raise Failure(f"Unsupported control request subtype: {other}")
        return {}

    def _greeting(self) -> Json:
        models = [{"value": it, "displayName": it, "description": it} for it in self.fake.models]
        return {
            "commands": [],
            "agents": [],
            "models": models,
            "account": {},
            "output_style": "default",
            "available_output_styles": ["default"],
            "claude_code_version": self.fake.version,
            "current_permission_mode": self.session.conversation.mode,
        }

    def _withdraw_questions(self) -> None:
        while self._questions:
            name, waiter = self._questions.popitem()
            self._send(type="control_cancel_request", request_id=name)
            waiter.put(None)

    def _send(self, **message: Json) -> None:
        with self._writing:
            print(json.dumps(message, separators=(",", ":")), flush=True)


class StreamJsonPrompt(ClientPrompt):
    """One user message. Only the one that began a turn gets a result."""

    def __init__(self, agent: StreamJsonAgent, message: dict[str, Json]) -> None:
        self.content: Content = anthropic_content(message["message"]["content"])
        self._agent, self._message = agent, message
        self._leads, self._text, self._last_text = False, "", ""

    def began(self) -> None:
        fake, conversation = self._agent.fake, self._agent.session.conversation
        self._leads = True
        self._agent.say(
            "system",
            subtype="init",
            cwd=conversation.cwd,
            model=conversation.model,
            permissionMode=conversation.mode,
            tools=[fake.data["shell_tool"]],
            claude_code_version=fake.version,
            apiKeySource="none",
            output_style="default",
            **{key: [] for key in ("mcp_servers", "slash_commands", "skills", "plugins")},
        )

    def accepted(self) -> None:
        if "replays" in self._agent.line.settings:
            kept = {key: self._message[key] for key in ("message", "uuid") if key in self._message}
            self._agent.say("user", parent_tool_use_id=None, isReplay=True, **kept)

    def said(self, text: str) -> None:
        if not self._text:
            self._stream("message_start", message=self._reply([]))
            self._stream("content_block_start", index=0, content_block=text_part(""))
        self._stream("content_block_delta", index=0, delta={"type": "text_delta", "text": text})
        self._text += text

    def tool_began(self, call: str, command: str) -> None:
        self._flush()
        tool = self._agent.fake.data["shell_tool"]
        self._show({"type": "tool_use", "id": call, "name": tool, "input": {"command": command}})

    def permits(self, call: str, command: str) -> Permit:
        line, tool = self._agent.line, self._agent.fake.data["shell_tool"]
        if line.allows_shell or line.get("asks") != "stdio":
            return "once" if line.allows_shell else "no"
        about = {"tool_name": tool, "input": {"command": command}, "tool_use_id": call}
        answer = self._agent.ask(subtype="can_use_tool", **about) or {}
        return "once" if answer.get("behavior") == "allow" else "no"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        result = {"tool_use_id": call, "content": output, "is_error": not succeeded}
        message = {"role": "user", "content": [{"type": "tool_result", **result}]}
        self._agent.say("user", message=message, parent_tool_use_id=None)

    def end(self, reason: str) -> None:
        self._flush()
        if reason == "cancelled":
            self._result("error_during_execution", "aborted_streaming", errors=["Interrupted"])
        else:
            self._result("success", "completed", result=self._last_text)

    def fail(self, message: str) -> None:
        self._result("success", "api_error", result=message)

    def _result(self, subtype: str, reason: str, **fields: Json) -> None:
        agent = self._agent
        if "uuid" in self._message:
            agent.answered.insert(0, self._message["uuid"])
        if self._leads:
            named, agent.answered, agent.failed = agent.answered, [], reason == "api_error"
            agent.say(
                "result",
                subtype=subtype,
                terminal_reason=reason,
                is_error=reason != "completed",
                stop_reason="end_turn" if reason == "completed" else None,
                num_turns=1,
                usage=USAGE,
                modelUsage={},
                permission_denials=[],
                **dict.fromkeys(("duration_ms", "duration_api_ms", "total_cost_usd"), 0),
                **({"user_message_uuids": named} if named else {}),
                **fields,
            )

    def _flush(self) -> None:
        if self._text:
            self._last_text, self._text = self._text, ""
            self._show(text_part(self._last_text))
            self._stream("content_block_stop", index=0)
            self._stream("message_stop")

    def _show(self, block: Json) -> None:
        self._agent.say("assistant", message=self._reply([block]), parent_tool_use_id=None)

    def _reply(self, blocks: list[Json]) -> Json:
        model = self._agent.session.conversation.model
        about = {"id": f"msg_{new_uuid()}", "type": "message", "role": "assistant", "model": model}
        return about | {"content": blocks, "stop_reason": None, "usage": USAGE}

    def _stream(self, kind: str, **fields: Json) -> None:
        if "deltas" in self._agent.line.settings:
            self._agent.say("stream_event", event={"type": kind, **fields}, parent_tool_use_id=None)
