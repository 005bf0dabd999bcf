"""Anthropic Messages."""

import json
from collections.abc import Iterator

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, Tool, ToolCall
from capdrill.model.dialects.base import (
    OUTPUT_TOKENS,
    Dialect,
    Stream,
    new_id,
    role_of,
    sse,
    text_of,
)


class AnthropicMessages(Dialect):
    name = "anthropic"
    paths = ("/messages",)

    def parse(self, path: str, body: dict[str, Json]) -> ModelRequest:
        messages = [Message("system", text_of(body["system"]))] if body.get("system") else []
        for message in objects(body.get("messages")):
            messages.extend(_messages(message))
        tools = [
            Tool(str(t.get("name")), t.get("input_schema")) for t in objects(body.get("tools"))
        ]
        model, stream = str(body.get("model", "")), bool(body.get("stream"))
        return ModelRequest(model, tuple(messages), tuple(tools), stream)

    def whole(self, reply: Reply, model: str) -> Json:
        content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
        if call := reply.call:
            content.append(
                {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            )
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": content,
            "stop_reason": "tool_use" if reply.call else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS},
        }

    def stream(self, reply: Reply, model: str) -> Stream:
        whole = self.whole(reply, model)
        events = [
            {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        ]
        for index, block in enumerate(whole["content"]):
            events.extend(_block_events(index, block))
        end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": end, "usage": whole["usage"]})
        events.append({"type": "message_stop"})
        pause = 3 if reply.text else 1
        return Stream(sse(events[:pause], named=True), sse(events[pause:], named=True))

    def error(self, reply: Reply) -> Json:
        too_long = "prompt is too long: 1200000 tokens > 200000 maximum"
        kind = "invalid_request_error" if reply.status < 500 else "api_error"
        message = too_long if reply.overflow else reply.text
        return {"type": "error", "error": {"type": kind, "message": message}}


def _messages(message: dict[str, Json]) -> Iterator[Message]:
    content = message.get("content")
    calls = []
    for block in objects(content):
        if block.get("type") == "tool_result":
            result, call_id = block.get("content"), str(block.get("tool_use_id"))
            yield Message("tool", text_of(result), answers=call_id, images=_images(result))
        elif block.get("type") == "tool_use":
            calls.append(ToolCall(str(block.get("id")), str(block.get("name")), block.get("input")))
    text, images = text_of(content), _images(content)
    if text or calls or images:
        yield Message(role_of(message.get("role")), text, tuple(calls), images=images)


def _images(content: Json) -> tuple[str, ...]:
    return tuple(
        str(dig(block, "source", "data") or dig(block, "source", "url"))
        for block in objects(content)
        if block.get("type") == "image"
    )


def _block_events(index: int, block: dict[str, Json]) -> Iterator[Json]:
    if block["type"] == "text":
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
