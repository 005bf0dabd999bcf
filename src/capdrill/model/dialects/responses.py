"""OpenAI Responses: the request, and the state that a client can leave on the server."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, ReplyFeature, Tool, ToolCall
from capdrill.model.dialects import base, responses_output

DEFAULT_THRESHOLD = 200_000

_FIELDS = (
    *("model", "input", "instructions", "tools", "stream", "previous_response_id", "conversation"),
    *("context_management", "metadata", "client_metadata", "user", "prompt_cache_key", "text"),
    *("safety_identifier", "reasoning", "tool_choice", "include"),
)
# These items add nothing to the conversation.
_SILENT = ("compaction_trigger", "additional_tools")
_NO_HISTORY = ModelRequest("", ())
# Of the kinds of tool that bring none.
_SCHEMAS = {
    "custom": base.ONE_TEXT,
    "local_shell": {"properties": {"command": {"type": "array"}}, "required": ["command"]},
    "shell": {"properties": {"commands": {"type": "array"}}, "required": ["commands"]},
}


class OpenAiResponses(base.Dialect):
    name = "responses"
    FEATURES = frozenset(ReplyFeature) - {ReplyFeature.REDACTED}
    CONVERSATION = "input"
    REPLY, COUNT = "/responses(/compact)?", "/responses/input_tokens"
    STORE = "/conversations(/[^/]+/items)?"

    def parse(self) -> ModelRequest:
        body = self.body
        self._note_fields(body, _FIELDS)
        history = self._history
        rules = [Message("system", str(body["instructions"]))] if body.get("instructions") else []
        triggered = any(item.get("type") == "compaction_trigger" for item in self._items)
        return ModelRequest(
            self.model,
            (*rules, *history.messages),
            tuple(_tool(name, tool) for name, tool in self._tools.items()),
            bool(body.get("stream")),
            compacts=triggered or self.is_for("/compact"),
            signatures=history.signatures,
            effort=base.effort_of(history.effort, dig(body, "reasoning", "effort")),
        )

    def store(self) -> Json:
        items = objects(self.body.get("items"))
        if self.is_for("/items"):
            name = self.path.rstrip("/").split("/")[-2]
            self.stored[name] = self._with(self._stored(name, "Conversation"), items)
            return {"object": "list", "data": items, "has_more": False}
        self.stored[name := f"conv_{self.key}"] = self._with(_NO_HISTORY, items)
        shown = {"id": name, "object": "conversation", "created_at": self.created, "metadata": {}}
        self.stored[base.SHOWN + name] = shown
        return shown

    def keep(self, request: ModelRequest, reply: Reply) -> None:
        # Instructions hold for one request only.
        messages = base.with_reply(request, reply)[bool(self.body.get("instructions")) :]
        signatures = base.signatures_among([*request.signatures, reply.signature])
        history = replace(self._history, messages=messages, signatures=signatures)
        if self.summary:
            # A compaction in the middle of a reply stands for all that came before it.
            self.stored[f"sealed_{self.key}"] = self.summary, not request.compacts
        if self._conversation:
            self.stored[self._conversation] = history
        if self.body.get("store") is not False:
            summary = replace(history, messages=(Message("user", self.summary),), signatures=())
            self.stored[f"resp_{self.key}"] = summary if request.compacts else history
            self.stored[f"{base.SHOWN}resp_{self.key}"] = self.whole(reply)
            self.stored.update((item["id"], item) for item in self._output(reply))

    @property
    def compacts_above(self) -> int | None:
        for entry in objects(self.body.get("context_management")):
            if entry.get("type") == "compaction":
                return int(entry.get("compact_threshold") or DEFAULT_THRESHOLD)
        return None

    def count(self, tokens: int) -> Json:
        return {"object": "response.input_tokens", "input_tokens": tokens}

    def whole(self, reply: Reply) -> Json:
        alone = self.is_for("/compact")
        kept = [item for item in self._items if alone and item.get("role") == "user"]
        ending: Json = {"status": "completed"}
        if reply.output_limit:
            ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return {
            "id": f"resp_{self.key}",
            "object": "response.compaction" if alone else "response",
            "created_at": self.created,
            **ending,
            "parallel_tool_calls": self.body.get("parallel_tool_calls", True),
            "tool_choice": self.body.get("tool_choice") or "auto",
            "tools": [],
            "model": self.model,
            "output": [*({"type": "message", **item} for item in kept), *self._output(reply)],
            "usage": {
                "input_tokens": reply.input_tokens,
                "input_tokens_details": base.openai_cached(reply),
                "output_tokens": base.OUTPUT_TOKENS,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": reply.input_tokens + base.OUTPUT_TOKENS,
            },
        }

    def stream(self, reply: Reply, pieces: Sequence[str]) -> base.Stream:
        return responses_output.stream_of(self.whole(reply), pieces)

    def error(self, reply: Reply) -> Json:
        return base.openai_error(reply)

    @property
    def _items(self) -> list[dict[str, Json]]:
        given = self.body.get("input")
        return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)

    @property
    def _tools(self) -> dict[str, Json]:
        """By name, which in a namespace is NAMESPACE.NAME. An input item can declare some too."""
        found: dict[str, Json] = {}
        for holder in (self.body, *self._items):
            for tool in objects(holder.get("tools")):
                name = str(tool.get("name") or tool.get("type"))
                inner = objects(tool.get("tools")) if tool.get("type") == "namespace" else []
                named = {f"{name}.{it.get('name')}": it | {"namespace": name} for it in inner}
                found |= named or {name: tool}
        return found

    @property
    def _conversation(self) -> Json:
        return dig(self.body, "conversation", "id") or self.body.get("conversation")

    @cached_property
    def _history(self) -> ModelRequest:
        earlier = self.body.get("previous_response_id") or self._conversation
        return self._with(self._stored(earlier, "Object") if earlier else _NO_HISTORY, self._items)

    def _output(self, reply: Reply) -> list[Json]:
        tool = self._tools.get(reply.call.name, {}) if reply.call else {}
        return responses_output.items_of(reply, self.summary, self.key, tool)

    def _with(self, earlier: ModelRequest, items: list[Json]) -> ModelRequest:
        """A history's effort is that of its last update, which holds until the next."""
        messages, signatures = list(earlier.messages), list(earlier.signatures)
        effort = earlier.effort
        for item in items:
            if item.get("type") == "item_reference" or item.keys() == {"id"}:
                item = self._stored(item.get("id"), "Item")
            if sealed := self.stored.get(str(item.get("encrypted_content"))):
                summary, replaces_all = sealed
                messages = [each for each in messages if each.role == "system" or not replaces_all]
                messages.append(Message("user", summary))
                signatures = [] if replaces_all else signatures
            elif item.get("type") == "reasoning":
                # Its id is enough, if the server has stored it.
                known = dig(self.stored, str(item.get("id")), "encrypted_content")
                signatures.append(item.get("encrypted_content") or known)
            elif item.get("type") == "configuration_update":
                effort = base.effort_of(dig(item, "reasoning", "effort"), effort)
            elif item.get("type") not in _SILENT and (message := self._message(item)):
                messages.append(message)
        signed = base.signatures_among(signatures)
        return ModelRequest("", tuple(messages), signatures=signed, effort=effort)

    def _message(self, item: dict[str, Json]) -> Message | None:
        kind, call_id = str(item.get("type")), str(item.get("call_id") or item.get("id"))
        if kind.endswith("_call_output") or kind == "tool_search_output":
            text, images = self._content(item.get("output"))
            return Message("tool", text, answers=call_id, images=images)
        if kind.endswith("_call"):
            given = item.get("arguments", item.get("input", item.get("action")))
            name = str(item.get("name") or kind.removesuffix("_call"))
            return Message(
                "assistant", calls=(ToolCall(call_id, name, base.parsed_arguments(given)),)
            )
        if "content" not in item:
            self._note_part(item)
            return None
        self._note_fields(item, ("type", "role", "content", "id", "status"))
        text, images = self._content(item["content"])
        return Message(base.role_of(item.get("role", "system")), text, images=images)

    def _content(self, content: Json) -> tuple[str, tuple[str, ...]]:
        texts, images = [base.text_of(content)], []
        for part in objects(content):
            if part.get("type") == "input_image" and part.get("image_url"):
                images.append(base.image_data(part["image_url"]))
            elif "stdout" in part:
                texts += [str(part["stdout"]), str(part.get("stderr") or "")]
            elif not isinstance(part.get("text"), str):
                self._note_part(part)
        return "\n".join(filter(None, texts)), tuple(images)


def _tool(name: str, tool: dict[str, Json]) -> Tool:
    # A shell in the provider's container is not the agent's.
    is_local = dig(tool, "environment", "type") in (None, "local")
    schema = (is_local and _SCHEMAS.get(str(tool.get("type")))) or tool.get("parameters")
    return Tool(name, schema, str(tool.get("description") or ""))
