"""The agent's side of ACP, in the version that the client asks for."""

from collections.abc import Callable

from capdrill.fakes.engine.conversation import (
    Content,
    FakeConversation,
    image_part,
    text_of,
    text_part,
    words_in,
)
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Failure, Json, Personality, new_uuid
from capdrill.fakes.engine.rpc import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    RpcAgent,
    RpcError,
)
from capdrill.fakes.engine.session import ClientPrompt, FakeSession
from capdrill.fakes.engine.store import FakeStore
from capdrill.fakes.engine.tools import FakeMcpClient

EFFORTS = ["low", "medium", "high"]
PERMISSION_OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]


class AcpAgent(RpcAgent):
    def __init__(self, fake: Personality, argv: list[str]) -> None:
        super().__init__({"jsonrpc": "2.0"})
        self.fake = fake
        self.store = FakeStore(fake)
        self.sessions: dict[str, FakeSession] = {}
        self._argv = argv
        self._version = 1

    def handle(self, message: dict[str, Json]) -> None:
        method, params = message["method"], message.get("params") or {}
        try:
            if method == "session/prompt":
                self.session(params).prompt(self._prompt(params, message["id"]))
                return
            if method not in self.methods():
                raise RpcError(METHOD_NOT_FOUND, f"Method not found: {method}")
            result = self.methods()[method](params)
        except RpcError as error:
            refusal = error
        except (Failure, KeyError, TypeError) as error:
            refusal = RpcError(INVALID_PARAMS, f"Invalid params: {error}")
        else:
            if "id" in message:
                self.answer(message["id"], result)
            return
        if "id" in message:
            self.refuse(message["id"], refusal)

    def shut_down(self) -> None:
        for session in self.sessions.values():
            session.stop()

    # What it offers

    def methods(self) -> dict[str, Callable[[Json], Json]]:
        only_in_v1 = {"session/load": self.load_session, "session/set_mode": self._set_mode}
        return {
            "initialize": self._initialize,
            "session/new": self.new_session,
            "session/resume": lambda params: self.reopen(params, bool(params.get("replayFrom"))),
            "session/fork": self.fork_session,
            "session/list": self._list,
            "session/set_config_option": self._set_option,
            "session/cancel": self._cancel,
            "session/close": self._close,
            "_session/steering": self._steer,
            **(only_in_v1 if self._version == 1 else {}),
        }

    def advertised(self) -> set[str]:
        """The methods and the features that its answer to `initialize` names."""
        return {*self.methods(), "image", *(["http"] if self.fake.data.get("tools") else [])}

    def _initialize(self, params: Json) -> Json:
        self._version = 2 if params["protocolVersion"] >= 2 else 1
        advertised = self.advertised()

        def marked(*names: str) -> dict[str, Json]:
            return {name.removeprefix("session/"): {} for name in names if name in advertised}

        info = {"name": f"fake-{self.fake.name}", "version": self.fake.version}
        answer: dict[str, Json] = {"protocolVersion": self._version, "authMethods": []}
        if "_session/steering" in advertised:
            answer["_meta"] = {"steering": {"supported": True}}
        if self._version == 2:
            session = marked("session/fork") | {
                "prompt": {"embeddedContext": {}, **marked("image")},
                "mcp": {"stdio": {}, **marked("http")},
            }
            return answer | {"info": info, "capabilities": {"session": session}}
        capabilities = {
            "loadSession": "session/load" in advertised,
            "promptCapabilities": {"image": "image" in advertised, "embeddedContext": True},
            "mcpCapabilities": {"http": "http" in advertised},
            "sessionCapabilities": marked("session/fork", "session/resume", "session/list"),
        }
        return answer | {"agentInfo": info, "agentCapabilities": capabilities}

    # Sessions

    def session(self, params: Json) -> FakeSession:
        if session := self.sessions.get(params["sessionId"]):
            return session
        raise Failure(f"Session not found: {params['sessionId']}")

    def new_session(self, params: Json) -> Json:
        FakeMcpClient(self.fake).take(params.get("mcpServers") or [])
        conversation = FakeConversation(self.fake, params["cwd"])
        self.take_system_text(conversation, params)
        if self.keeps_empty_sessions():
            self.store.save(conversation)
        return {"sessionId": conversation.id, **self.open(conversation.id, conversation)}

    def keeps_empty_sessions(self) -> bool:
        return bool(self.fake.data.get("keeps_empty_sessions"))

    def take_system_text(self, conversation: FakeConversation, params: Json) -> None:
        if given := params.get("systemPrompt"):
            conversation.system_text = text_of(given["content"])

    def load_session(self, params: Json) -> Json:
        return self.reopen(params, replay=True)

    def reopen(self, params: Json, replay: bool) -> Json:
        conversation = self.store.reopen(params["sessionId"], params["cwd"])
        FakeMcpClient(self.fake).take(params.get("mcpServers") or [])
        self.take_system_text(conversation, params)
        if replay:
            shown = self._prompt({**params, "prompt": []}, None)
            for role, text in conversation.transcript():
                shown.replay("user" if role == "user" else "agent", text)
        return self.open(params["sessionId"], conversation)

    def fork_session(self, params: Json) -> Json:
        clone = self.store.fork(self.store.reopen(params["sessionId"], params["cwd"]))
        self.store.save(clone)
        return {"sessionId": clone.id, **self.open(clone.id, clone)}

    def open(self, session_id: str, conversation: FakeConversation) -> dict[str, Json]:
        self.store.attach(conversation)
        self.sessions[session_id] = FakeSession(self.store, conversation, self._argv)
        if self.fake.data.get("skills"):
            commands = [{"name": "compact", "description": "Summarise the conversation"}]
            update = {"sessionUpdate": "available_commands_update", "availableCommands": commands}
            self.notify("session/update", {"sessionId": session_id, "update": update})
        return self.settings(conversation)

    def _list(self, params: Json) -> Json:
        """There is one session to a page, so that a client must follow the cursor."""
        found = self.store.listed(params.get("cwd"))
        at = int(params.get("cursor") or 0)
        page = [{"sessionId": it.id, "cwd": it.cwd} for it in found[at : at + 1]]
        return {"sessions": page} | ({"nextCursor": str(at + 1)} if found[at + 1 :] else {})

    def _close(self, params: Json) -> Json:
        self.session(params).stop()
        del self.sessions[params["sessionId"]]
        return {}

    # Modes and models

    def settings(self, conversation: FakeConversation) -> dict[str, Json]:
        """The modes and options, as the answers that open a session give them."""
        models = list(dict.fromkeys([self.fake.default_model(), *self.fake.models]))
        options = [
            self._option("model", conversation.model, models),
            self._option("mode", conversation.mode, list(self.fake.modes)),
        ]
        if conversation.effort:
            options.append(self._option("thought_level", conversation.effort, EFFORTS))
        answer: dict[str, Json] = {"configOptions": options}
        if self._version == 1:
            modes = [{"id": mode, "name": mode} for mode in self.fake.modes]
            answer["modes"] = {"currentModeId": conversation.mode, "availableModes": modes}
        return answer

    def _option(self, name: str, current: str, values: list[str]) -> dict[str, Json]:
        return {
            "configId" if self._version == 2 else "id": name,
            "name": name.title(),
            "category": name,
            "type": "select",
            "currentValue": current,
            "options": [{"value": value, "name": value} for value in values],
        }

    def _set_mode(self, params: Json) -> Json:
        self._set_option({**params, "configId": "mode", "value": params["modeId"]})
        return {}

    def _set_option(self, params: Json) -> Json:
        conversation, value = self.session(params).conversation, params["value"]
        if params["configId"] == "mode" and value in self.fake.modes:
            conversation.mode = value
        elif params["configId"] == "model" and value in self.fake.models:
            conversation.model = value
        elif params["configId"] == "thought_level" and value in EFFORTS:
            conversation.effort = value
        else:
            raise Failure(f"{params['configId']} cannot be {value}")
        return {"configOptions": self.settings(conversation)["configOptions"]}

    # Input

    def read_block(self, block: Json) -> dict[str, Json]:
        """One block of a prompt, as a part of a message."""
        if block["type"] == "resource":
            return text_part(self.attached_text(block["resource"]))
        if block["type"] == "image":
            return image_part(block["mimeType"], block["data"])
        return text_part(block.get("text") or block.get("uri") or "")

    def attached_text(self, resource: Json) -> str:
        return str(resource.get("text", ""))

    def _prompt(self, params: Json, request: Json) -> "AcpPrompt":
        files_first = sorted(params["prompt"], key=lambda block: block["type"] != "resource")
        content = [self.read_block(block) for block in files_first]
        kind = AcpPromptV2 if self._version == 2 else AcpPrompt
        return kind(self, params["sessionId"], request, content)

    def _steer(self, params: Json) -> Json:
        joined = self.session(params).steer(self._prompt(params, None))
        return {"outcome": "injected" if joined else "startedNewTurn"}

    def _cancel(self, params: Json) -> Json:
        self.session(params).on_cancel()
        return {}


class AcpPrompt(ClientPrompt):
    """One prompt as a v1 client sees it. A prompt that came as steering has no request."""

    def __init__(self, agent: RpcAgent, session_id: str, request: Json, content: Content) -> None:
        self.content = content
        self.ended = False
        self._agent = agent
        self.session_id = session_id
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

    def spent_apart(self, cached_tokens: int) -> None:
        self._usage["usage"]["cachedReadTokens"] = cached_tokens

    def answers(self, question: str, labels: list[str]) -> str:
        schema = {"type": "object", "properties": {"choice": {"type": "string", "enum": labels}}}
        form = {"mode": "form", "message": question, "requestedSchema": schema}
        answer = self._agent.ask("elicitation/create", {"sessionId": self.session_id, **form})
        return str(answer["content"]["choice"]) if answer and answer["action"] == "accept" else ""

    def replay(self, role: str, text: str) -> None:
        self._update(f"{role}_message_chunk", content=text_part(text))

    def tool_began(self, call: str, command: str) -> None:
        self._update("tool_call", **_tool_call(call, command))

    def permits(self, call: str, command: str) -> Permit:
        params = {"sessionId": self.session_id, "options": PERMISSION_OPTIONS}
        answer = self._agent.ask("session/request_permission", params | self._about(call, command))
        chosen = answer and answer.get("outcome", {}).get("optionId")
        return "once" if chosen == "allow" else "always" if chosen == "always" else "no"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        status = "completed" if succeeded else "failed"
        content = [{"type": "content", "content": text_part(output)}]
        self._update("tool_call_update", toolCallId=call, status=status, content=content)

    def ending(self, reason: str) -> dict[str, Json]:
        return {"stopReason": reason, **self._usage}

    def end(self, reason: str) -> None:
        if not self.ended and self._request is not None:
            self._agent.answer(self._request, self.ending(reason))
        self.ended = True

    def fail(self, message: str) -> None:
        if not self.ended and self._request is not None:
            self._agent.refuse(self._request, RpcError(INTERNAL_ERROR, message))
        self.ended = True

    def _about(self, call: str, command: str) -> dict[str, Json]:
        return {"toolCall": _tool_call(call, command)}

    def _diff(self, path: str, text: str) -> Json:
        return {"type": "diff", "path": path, "newText": text}

    def _update(self, kind: str, /, **fields: Json) -> None:
        update = {"sessionUpdate": kind, **fields}
        self._agent.notify("session/update", {"sessionId": self.session_id, "update": update})


class AcpPromptV2(AcpPrompt):
    """The request is answered when the prompt is taken in, and an idle state ends the turn."""

    def __init__(self, agent: RpcAgent, session_id: str, request: Json, content: Content) -> None:
        super().__init__(agent, session_id, request, content)
        self._reply_id = new_uuid()
        self._running = False

    def accepted(self) -> None:
        message, self._running = new_uuid(), True
        if self._request is not None:
            self._agent.answer(self._request, {"messageId": message})
        self._update("user_message", messageId=message, content=words_in(self.content))
        self._update("state_update", state="running")

    def said(self, text: str) -> None:
        self._update("agent_message_chunk", messageId=self._reply_id, content=text_part(text))

    def replay(self, role: str, text: str) -> None:
        self._update(f"{role}_message", messageId=new_uuid(), content=[text_part(text)])

    def tool_began(self, call: str, command: str) -> None:
        self._reply_id = new_uuid()
        self._update("tool_call_update", **_tool_call(call, command))

    def end(self, reason: str) -> None:
        if not self._running:
            super().fail(f"The prompt was not taken in: {reason}")
        self._idle(**self.ending(reason))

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


def _tool_call(call: str, command: str) -> dict[str, Json]:
    return {
        "toolCallId": call,
        "title": command,
        "kind": "execute",
        "status": "pending",
        "rawInput": {"command": command},
    }
