"""Gemini generateContent. Like all of Google's APIs, it takes each field in two spellings."""

import json
import re
from collections.abc import Iterator, Sequence

from capdrill.core.jsondata import Json, objects
from capdrill.core.model import Message, ModelRequest, Reply, ReplyFeature, Tool, ToolCall
from capdrill.model.dialects.base import (
    OUTPUT_TOKENS,
    RATE_LIMITED,
    Dialect,
    Stream,
    effort_of,
    role_of,
    signatures_among,
    sse,
    text_of,
)

_FIELDS = (
    *("model", "contents", "systemInstruction", "tools", "cachedContent", "toolConfig"),
    *("generationConfig", "safetySettings", "labels"),
)
_PARTS = {"text", "functionCall", "functionResponse", "inlineData", "thought", "thoughtSignature"}


class Gemini(Dialect):
    name = "gemini"
    FEATURES = frozenset(ReplyFeature) - {ReplyFeature.CACHE_WRITE, ReplyFeature.REDACTED}
    CONVERSATION = "contents"
    REPLY = ":generateContent|:streamGenerateContent"
    COUNT, STORE = ":countTokens", "/cachedContents"

    @property
    def model(self) -> str:
        return self.path.rpartition("/")[2].rpartition(":")[0]

    def parse(self) -> ModelRequest:
        (body,) = _records(self.body)
        (body,) = _records(body.get("generateContentRequest")) or [body]
        self._note_fields(body, _FIELDS)
        cache = body.get("cachedContent")
        earlier = self._stored(cache, "CachedContent") if cache else ModelRequest("", ())
        rules = (
            text_of(_records(each.get("parts"))) for each in _records(body.get("systemInstruction"))
        )
        messages = [*(Message("system", text) for text in rules if text), *earlier.messages]
        signatures = earlier.signatures
        for content in _records(body.get("contents")):
            messages.extend(self._messages(content))
            parts = _records(content.get("parts"))
            signatures += signatures_among(part.get("thoughtSignature") for part in parts)
        tools = tuple(
            Tool(
                str(tool.get("name")),
                tool.get("parametersJsonSchema", tool.get("parameters")),
                str(tool.get("description") or ""),
            )
            for group in _records(body.get("tools"))
            for tool in _records(group.get("functionDeclarations"))
        )
        thinking = _each(_each([body], "generationConfig"), "thinkingConfig")
        asked = (each.get(key) for each in thinking for key in ("thinkingLevel", "thinkingBudget"))
        return ModelRequest(
            self.model,
            tuple(messages),
            tools or earlier.tools,
            self.is_for(":streamGenerateContent"),
            signatures=signatures,
            effort=effort_of(*asked),
        )

    def store(self) -> Json:
        request = self.stored[name := f"cachedContents/{self.key}"] = self.parse()
        usage = {"totalTokenCount": request.tokens}
        return {"name": name, "model": self.body.get("model"), "usageMetadata": usage}

    def count(self, tokens: int) -> Json:
        return {"totalTokens": tokens}

    def whole(self, reply: Reply) -> Json:
        return self._ending(_parts(reply, [reply.text]), reply)

    def stream(self, reply: Reply, pieces: Sequence[str]) -> Stream:
        head = [self._chunk([part]) for part in _parts(reply, pieces)]
        last = self._ending([], reply)
        if self.query.get("alt") == "sse":
            return Stream(sse(head), sse([last]))
        opening = "[" + "".join(f"{json.dumps(chunk)}\n," for chunk in head)
        return Stream(opening.encode(), f"{json.dumps(last)}]".encode(), "application/json")

    def error(self, reply: Reply) -> Json:
        too_long = "The input token count exceeds the maximum number of tokens allowed."
        message = too_long if reply.overflow else reply.text
        status = "INVALID_ARGUMENT" if reply.status < 500 else "INTERNAL"
        status = "RESOURCE_EXHAUSTED" if reply.status == RATE_LIMITED else status
        return {"error": {"code": reply.status, "message": message, "status": status}}

    def _messages(self, content: dict[str, Json]) -> Iterator[Message]:
        self._note_fields(content, ("role", "parts"))
        parts = _records(content.get("parts"))
        for part in parts:
            if not any(part.get(key) is not None for key in _PARTS):
                self._note_part(part, next(iter(part), "an empty part"))
        for result in _each(parts, "functionResponse"):
            text, images = (
                json.dumps(result.get("response")),
                _images(_records(result.get("parts"))),
            )
            yield Message("tool", text, answers=str(result.get("id") or ""), images=images)
        calls = tuple(
            ToolCall(str(call.get("id") or ""), str(call.get("name")), call.get("args"))
            for call in _each(parts, "functionCall")
        )
        if (text := text_of(parts)) or calls or _images(parts):
            yield Message(role_of(content.get("role")), text, calls, images=_images(parts))

    def _chunk(self, parts: list[Json], **candidate: Json) -> Json:
        candidate |= {"content": {"role": "model", "parts": parts}, "index": 0}
        return {"candidates": [candidate], "modelVersion": self.model}

    def _ending(self, parts: list[Json], reply: Reply) -> Json:
        if call := reply.call:
            called = {"id": call.id, "name": call.name, "args": call.arguments}
            parts = [*parts, {"functionCall": called}]
        parts = parts or [{"text": ""}]
        if reply.signature:
            # On the call if there is one. In a stream, that leaves a part with no text.
            parts = [*parts[:-1], parts[-1] | {"thoughtSignature": reply.signature}]
        usage = {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": reply.input_tokens + OUTPUT_TOKENS,
        }
        if reply.cache_read:
            usage["cachedContentTokenCount"] = reply.cache_read
        finish = "MAX_TOKENS" if reply.output_limit else "STOP"
        return self._chunk(parts, finishReason=finish) | {"usageMetadata": usage}


def _parts(reply: Reply, pieces: Sequence[str]) -> list[Json]:
    thought: list[Json] = [{"text": reply.reasoning, "thought": True}] if reply.reasoning else []
    return thought + [{"text": piece} for piece in pieces if piece]


def _records(value: Json) -> list[dict[str, Json]]:
    """With their own keys in camel case. One object passes for a list of one."""
    found = objects([value] if isinstance(value, dict) else value)
    return [{_camel(key): inner for key, inner in record.items()} for record in found]


def _camel(key: str) -> str:
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), key)


def _each(parts: list[dict[str, Json]], kind: str) -> list[dict[str, Json]]:
    return _records([part.get(kind) for part in parts])


def _images(parts: list[dict[str, Json]]) -> tuple[str, ...]:
    return tuple(str(image.get("data")) for image in _each(parts, "inlineData"))
