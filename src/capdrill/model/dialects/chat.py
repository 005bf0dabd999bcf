"""OpenAI Chat Completions, which most other vendors speak too."""

from collections.abc import Sequence

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, ReplyFeature, Tool, ToolCall
from capdrill.model.dialects import base

_FIELDS = (
    *("model", "messages", "tools", "stream", "stream_options", "tool_choice", "response_format"),
    *("metadata", "user", "prompt_cache_key", "safety_identifier", "stop"),
)
# OpenAI has no field for it here. Those who speak its dialect use one of these.
_REASONING = ("reasoning_content", "reasoning")


class ChatCompletions(base.Dialect):
    name = "chat"
    FEATURES = frozenset(ReplyFeature) - {ReplyFeature.SIGNATURE, ReplyFeature.REDACTED}
    CONVERSATION = "messages"
    REPLY = "/chat/completions"

    def parse(self) -> ModelRequest:
        self._note_fields(self.body, _FIELDS)
        messages = tuple(map(self._message, objects(self.body.get("messages"))))
        custom = [each | {"parameters": base.ONE_TEXT} for each in self._declared("custom")]
        tools = tuple(
            Tool(str(each.get("name")), each.get("parameters"), str(each.get("description") or ""))
            for each in (*self._declared("function"), *custom)
        )
        effort = base.effort_of(
            self.body.get("reasoning_effort"), dig(self.body, "reasoning", "effort")
        )
        streams = bool(self.body.get("stream"))
        return ModelRequest(self.model, messages, tools, streams, effort=effort)

    def whole(self, reply: Reply) -> Json:
        message: Json = {"role": "assistant", "content": reply.text or None} | _thought(reply)
        if call := reply.call:
            kind, given = "function", {"arguments": base.written_arguments(call.arguments)}
            if any(each.get("name") == call.name for each in self._declared("custom")):
                kind, given = "custom", call.arguments
            made = {"id": call.id, "type": kind, kind: {"name": call.name, **given}}
            message["tool_calls"] = [made]
        finish = "tool_calls" if reply.call else "stop"
        finish = "length" if reply.output_limit else finish
        return {
            "id": f"chatcmpl-{self.key}",
            "object": "chat.completion",
            "created": self.created,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": _usage(reply),
        }

    def stream(self, reply: Reply, pieces: Sequence[str]) -> base.Stream:
        whole = self.whole(reply)
        usage, (choice,) = whole.pop("usage"), whole["choices"]

        def chunk(delta: Json, finish: str | None = None) -> Json:
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            return whole | {"object": "chat.completion.chunk", "choices": choices}

        head = [chunk({"role": "assistant"} | _thought(reply))] if reply.reasoning else []
        head += [chunk({"role": "assistant", "content": pieces[0]})]
        head += [chunk({"content": piece}) for piece in pieces[1:]]
        calls = choice["message"].get("tool_calls", [])
        tail = [chunk({"tool_calls": [{"index": 0, **call}]}) for call in calls]
        tail.append(chunk({}, choice["finish_reason"]) | {"usage": usage})
        return base.Stream(base.sse(head), base.sse(tail) + b"data: [DONE]\n\n")

    def error(self, reply: Reply) -> Json:
        return base.openai_error(reply)

    def _declared(self, kind: str) -> list[dict[str, Json]]:
        return objects([tool.get(kind) for tool in objects(self.body.get("tools"))])

    def _message(self, message: dict[str, Json]) -> Message:
        self._note_fields(message, ("role", "content", "tool_calls", "tool_call_id", "name"))
        calls = tuple(
            ToolCall(
                str(call.get("id")),
                str(dig(call, "function", "name")),
                base.parsed_arguments(dig(call, "function", "arguments")),
            )
            for call in objects(message.get("tool_calls"))
        )
        content, images = message.get("content"), []
        for part in objects(content):
            if part.get("type") == "image_url":
                images.append(dig(part, "image_url", "url") or part.get("image_url"))
            elif not isinstance(part.get("text"), str):
                self._note_part(part)
        role, answers = base.role_of(message.get("role")), str(message.get("tool_call_id") or "")
        return Message(
            role, base.text_of(content), calls, answers, tuple(map(base.image_data, images))
        )


def _usage(reply: Reply) -> Json:
    usage: Json = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": base.OUTPUT_TOKENS,
        "total_tokens": reply.input_tokens + base.OUTPUT_TOKENS,
    }
    if reply.cached:
        usage["prompt_tokens_details"] = base.openai_cached(reply)
    return usage


def _thought(reply: Reply) -> dict[str, str]:
    return dict.fromkeys(_REASONING, reply.reasoning) if reply.reasoning else {}
