"""OpenAI Responses."""

import json
import time
from collections.abc import Iterator

from capdrill.core.jsondata import Json, objects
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


class OpenAiResponses(Dialect):
    name = "responses"
    paths = ("/responses",)

    def parse(self, path: str, body: dict[str, Json]) -> ModelRequest:
        given = body.get("input")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
        if body.get("instructions"):
            items.insert(0, {"role": "system", "content": body["instructions"]})
        # Tools can also be declared inside an input item.
        tools = tuple(
            Tool(str(tool.get("name") or tool.get("type")), tool.get("parameters"))
            for holder in (body, *items)
            for tool in objects(holder.get("tools"))
        )
        messages = tuple(map(_message, items))
        return ModelRequest(str(body.get("model", "")), messages, tools, bool(body.get("stream")))

    def whole(self, reply: Reply, model: str) -> Json:
        output: list[Json] = []
        if reply.text:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            output.append(_item("message", "msg_", role="assistant", content=[part]))
        if call := reply.call:
            arguments = json.dumps(call.arguments)
            output.append(
                _item("function_call", "fc_", call_id=call.id, name=call.name, arguments=arguments)
            )
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "model": model,
            "output": output,
            "usage": {
                "input_tokens": reply.input_tokens,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": OUTPUT_TOKENS,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": reply.input_tokens + OUTPUT_TOKENS,
            },
        }

    def stream(self, reply: Reply, model: str) -> Stream:
        whole = self.whole(reply, model)
        begun = whole | {"status": "in_progress", "output": [], "usage": None}
        events = [{"type": "response.created", "response": begun}]
        for index, item in enumerate(whole["output"]):
            events.extend(_item_events(index, item))
        events.append({"type": "response.completed", "response": whole})
        events = [event | {"sequence_number": n} for n, event in enumerate(events)]
        pause = 4 if reply.text else 1
        return Stream(sse(events[:pause], named=True), sse(events[pause:], named=True))

    def error(self, reply: Reply) -> Json:
        return openai_error(reply)


def _message(item: dict[str, Json]) -> Message:
    kind, call_id = str(item.get("type")), str(item.get("call_id"))
    if kind.endswith("_call_output"):
        output = item.get("output")
        return Message("tool", text_of(output), answers=call_id, images=_images(output))
    if kind.endswith("_call"):
        arguments = parsed_arguments(item.get("arguments", item.get("input")))
        return Message("assistant", calls=(ToolCall(call_id, str(item.get("name")), arguments),))
    content = item.get("content")
    return Message(role_of(item.get("role", "system")), text_of(content), images=_images(content))


def _images(content: Json) -> tuple[str, ...]:
    parts = objects(content)
    return tuple(image_data(p.get("image_url")) for p in parts if p.get("type") == "input_image")


def _item(kind: str, prefix: str, **fields: Json) -> Json:
    return {"type": kind, "id": new_id(prefix), "status": "completed", **fields}


def _item_events(index: int, item: dict[str, Json]) -> Iterator[Json]:
    def event(kind: str, **fields: Json) -> Json:
        return {"type": f"response.{kind}", "output_index": index, "item_id": item["id"], **fields}

    begun = item | {"status": "in_progress"}
    if item["type"] == "message":
        (part,) = item["content"]
        yield event("output_item.added", item=begun | {"content": []})
        yield event("content_part.added", content_index=0, part=part | {"text": ""})
        yield event("output_text.delta", content_index=0, delta=part["text"], logprobs=[])
        yield event("output_text.done", content_index=0, text=part["text"], logprobs=[])
        yield event("content_part.done", content_index=0, part=part)
    else:
        yield event("output_item.added", item=begun | {"arguments": ""})
        yield event("function_call_arguments.delta", delta=item["arguments"])
        yield event("function_call_arguments.done", name=item["name"], arguments=item["arguments"])
    yield event("output_item.done", item=item)
