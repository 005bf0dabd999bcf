"""OpenAI Chat Completions, which most other vendors speak too."""

import json
import time

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, Tool, ToolCall
from capdrill.model.dialects.base import (
    OUTPUT_TOKENS,
    Dialect,
    Stream,
    image_data,
    new_id,
    openai_error,
    parsed_arguments,
    role_of,
    sse,
    text_of,
)


class ChatCompletions(Dialect):
    name = "chat"
    paths = ("/chat/completions",)

    def parse(self, path: str, body: dict[str, Json]) -> ModelRequest:
        messages = tuple(map(_message, objects(body.get("messages"))))
        tools = tuple(
            Tool(str(dig(tool, "function", "name")), dig(tool, "function", "parameters"))
            for tool in objects(body.get("tools"))
        )
        return ModelRequest(str(body.get("model", "")), messages, tools, bool(body.get("stream")))

    def whole(self, reply: Reply, model: str) -> Json:
        message: Json = {"role": "assistant", "content": reply.text or None}
        if call := reply.call:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            message["tool_calls"] = [{"id": call.id, "type": "function", "function": function}]
        finish = "tool_calls" if reply.call else "stop"
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": reply.input_tokens,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": reply.input_tokens + OUTPUT_TOKENS,
            },
        }

    def stream(self, reply: Reply, model: str) -> Stream:
        whole = self.whole(reply, model)
        usage, (choice,) = whole.pop("usage"), whole["choices"]

        def chunk(delta: Json, finish: str | None = None) -> Json:
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            return whole | {"object": "chat.completion.chunk", "choices": choices}

        calls = choice["message"].get("tool_calls", [])
        tail = [chunk({"tool_calls": [{"index": 0, **call}]}) for call in calls]
        tail.append(chunk({}, choice["finish_reason"]) | {"usage": usage})
        head = [chunk({"role": "assistant", "content": reply.text})]
        return Stream(sse(head), sse(tail) + b"data: [DONE]\n\n")

    def error(self, reply: Reply) -> Json:
        return openai_error(reply)


def _message(message: dict[str, Json]) -> Message:
    calls = tuple(
        ToolCall(
            str(call.get("id")),
            str(dig(call, "function", "name")),
            parsed_arguments(dig(call, "function", "arguments")),
        )
        for call in objects(message.get("tool_calls"))
    )
    content = message.get("content")
    images = tuple(
        image_data(dig(part, "image_url", "url") or part.get("image_url"))
        for part in objects(content)
        if part.get("type") == "image_url"
    )
    answers = str(message.get("tool_call_id") or "")
    return Message(role_of(message.get("role")), text_of(content), calls, answers, images)
