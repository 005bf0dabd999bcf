"""Gemini generateContent."""

import json
from collections.abc import Iterator

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, Tool, ToolCall
from capdrill.model.dialects.base import OUTPUT_TOKENS, Dialect, Stream, role_of, sse, text_of

_SCHEMA = ("parametersJsonSchema", "parameters_json_schema", "parameters")


class Gemini(Dialect):
    name = "gemini"
    paths = (":generateContent", ":streamGenerateContent")

    def parse(self, path: str, body: dict[str, Json]) -> ModelRequest:
        model, _, method = path.rpartition("/")[2].rpartition(":")
        system = text_of(dig(body, "systemInstruction", "parts"))
        messages = [Message("system", system)] if system else []
        for content in objects(body.get("contents")):
            messages.extend(_messages(content))
        tools = tuple(
            Tool(str(tool.get("name")), next((tool[key] for key in _SCHEMA if key in tool), None))
            for group in objects(body.get("tools"))
            for tool in objects(group.get("functionDeclarations"))
        )
        return ModelRequest(model, tuple(messages), tools, method.startswith("stream"))

    def whole(self, reply: Reply, model: str) -> Json:
        return _ending([{"text": reply.text}] if reply.text else [], reply, model)

    def stream(self, reply: Reply, model: str) -> Stream:
        head = [_chunk([{"text": reply.text}], model)] if reply.text else []
        return Stream(sse(head), sse([_ending([], reply, model)]))

    def error(self, reply: Reply) -> Json:
        too_long = "The input token count exceeds the maximum number of tokens allowed."
        message = too_long if reply.overflow else reply.text
        status = "INVALID_ARGUMENT" if reply.status < 500 else "INTERNAL"
        return {"error": {"code": reply.status, "message": message, "status": status}}


def _messages(content: dict[str, Json]) -> Iterator[Message]:
    parts = objects(content.get("parts"))
    for result in objects([part.get("functionResponse") for part in parts]):
        text = json.dumps(result.get("response"))
        yield Message("tool", text, answers=str(result.get("id") or ""))
    calls = tuple(
        ToolCall(str(call.get("id") or ""), str(call.get("name")), call.get("args"))
        for call in objects([part.get("functionCall") for part in parts])
    )
    inline = objects([part.get("inlineData") for part in parts])
    images = tuple(str(image.get("data")) for image in inline)
    if (text := text_of(parts)) or calls or images:
        yield Message(role_of(content.get("role")), text, calls, images=images)


def _chunk(parts: list[Json], model: str, **candidate: Json) -> Json:
    content = {"role": "model", "parts": parts}
    return {"candidates": [{"content": content, "index": 0, **candidate}], "modelVersion": model}


def _ending(parts: list[Json], reply: Reply, model: str) -> Json:
    if call := reply.call:
        parts = [
            *parts,
            {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}},
        ]
    usage = {
        "promptTokenCount": reply.input_tokens,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": reply.input_tokens + OUTPUT_TOKENS,
    }
    return _chunk(parts or [{"text": ""}], model, finishReason="STOP") | {"usageMetadata": usage}
