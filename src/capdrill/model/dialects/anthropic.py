"""Anthropic Messages."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Message, ModelRequest, Reply, ReplyFeature, Tool, ToolCall
from capdrill.model.dialects.base import (
    ONE_COMMAND,
    OUTPUT_TOKENS,
    RATE_LIMITED,
    Dialect,
    Stream,
    effort_of,
    role_of,
    signatures_among,
    sse,
    text_of,
    with_reply,
)

DEFAULT_TRIGGER = 150_000

_FIELDS = (
    *("model", "messages", "system", "tools", "stream", "thread", "compaction"),
    *("context_management", "metadata", "thinking", "output_config", "tool_choice"),
)
_BLOCKS = (
    *("text", "tool_use", "tool_result", "compaction", "thinking", "redacted_thinking"),
    *("tool_reference", "tool_addition", "tool_removal"),
)


class AnthropicMessages(Dialect):
    name = "anthropic"
    FEATURES = frozenset(ReplyFeature)
    CONVERSATION = "messages"
    REPLY, COUNT = "/messages", "/messages/count_tokens"

    def parse(self) -> ModelRequest:
        body, earlier = self.body, ModelRequest("", ())
        self._note_fields(body, _FIELDS)
        if previous := dig(body, "thread", "previous_message_id"):
            earlier = self._stored(previous, "Message")
        system = [Message("system", text_of(body["system"]))] if body.get("system") else []
        system = system or [each for each in earlier.messages[:1] if each.role == "system"]
        messages = [each for each in earlier.messages if each.role != "system"]
        declared, signatures = objects(body.get("tools")), list(earlier.signatures)
        for message in objects(body.get("messages")):
            blocks = objects(message.get("content"))
            declared += objects([dig(block, "tool", "definition") for block in blocks])
            # The model sees nothing from before a compaction.
            for block in blocks:
                if block.get("type") == "compaction" and block.get("content"):
                    messages, signatures = [Message("user", str(block["content"]))], []
                signatures += _signatures([block])
            messages.extend(self._messages(message))
        return ModelRequest(
            self.model,
            (*system, *messages),
            tuple(map(_tool, declared)) or earlier.tools,
            bool(body.get("stream")),
            compacts=bool(body.get("compaction")),
            signatures=tuple(signatures),
            # A message may have an output_config too, which was for its own turn.
            effort=effort_of(
                dig(body, "output_config", "effort"), dig(body, "thinking", "budget_tokens")
            ),
        )

    def keep(self, request: ModelRequest, reply: Reply) -> None:
        if self.body.get("thread"):
            self.stored[f"msg_{self.key}"] = replace(
                request,
                messages=with_reply(request, reply),
                signatures=request.signatures + _signatures(self._thoughts(reply)),
            )

    @property
    def compacts_above(self) -> int | None:
        edit = self._compacting_edit()
        return edit and int(dig(edit, "trigger", "value") or DEFAULT_TRIGGER)

    @property
    def pauses_after_compacting(self) -> bool:
        return bool(dig(self._compacting_edit(), "pause_after_compaction"))

    def whole(self, reply: Reply) -> Json:
        content: list[Json] = []
        if self.summary:
            content.append({"type": "compaction", "content": self.summary})
        content += self._thoughts(reply)
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        if call := reply.call:
            content.append(
                {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            )
        ending = "compaction" if self.summary and not reply.text else "end_turn"
        ending = "tool_use" if reply.call else ending
        return {
            "id": f"msg_{self.key}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": "max_tokens" if reply.output_limit else ending,
            "stop_sequence": None,
            "usage": _usage(reply),
        }

    def stream(self, reply: Reply, pieces: Sequence[str]) -> Stream:
        whole = self.whole(reply)
        events = [
            {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        ]
        pause = 1
        for index, block in enumerate(whole["content"]):
            events.extend(_block_events(index, block, pieces))
            pause = len(events) - 1 if block["type"] == "text" else pause
        end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": end, "usage": whole["usage"]})
        events.append({"type": "message_stop"})
        return Stream(sse(events[:pause], named=True), sse(events[pause:], named=True))

    def error(self, reply: Reply) -> Json:
        too_long = "prompt is too long: 1200000 tokens > 200000 maximum"
        kind = "invalid_request_error" if reply.status < 500 else "api_error"
        kind = "rate_limit_error" if reply.status == RATE_LIMITED else kind
        message = too_long if reply.overflow else reply.text
        return {"type": "error", "error": {"type": kind, "message": message}}

    def _thoughts(self, reply: Reply) -> list[Json]:
        blocks: list[Json] = []
        if reply.reasoning or reply.signature:
            signature = reply.signature or self.key
            blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": signature})
        if reply.redacted:
            blocks.append({"type": "redacted_thinking", "data": reply.redacted})
        return blocks

    def _compacting_edit(self) -> Json:
        edits = objects(dig(self.body, "context_management", "edits"))
        return next((edit for edit in edits if str(edit.get("type")).startswith("compact_")), None)

    def _messages(self, message: dict[str, Json]) -> Iterator[Message]:
        self._note_fields(message, ("role", "content"))
        calls = []
        for block in objects(message.get("content")):
            if block.get("type") == "tool_result":
                text, images = self._content(block.get("content"))
                yield Message("tool", text, answers=str(block.get("tool_use_id")), images=images)
            elif block.get("type") == "tool_use":
                name = str(block.get("name"))
                calls.append(ToolCall(str(block.get("id")), name, block.get("input")))
        text, images = self._content(message.get("content"))
        if text or calls or images:
            yield Message(role_of(message.get("role")), text, tuple(calls), images=images)

    def _content(self, content: Json) -> tuple[str, tuple[str, ...]]:
        texts, images = [text_of(content)], []
        for block in objects(content):
            source = dig(block, "source", "data") or dig(block, "source", "url")
            if block.get("type") == "image" and source:
                images.append(str(source))
            elif block.get("type") == "document" and dig(block, "source", "type") == "text":
                texts.append(str(source))
            elif block.get("type") not in _BLOCKS:
                self._note_part(block)
        return "\n".join(filter(None, texts)), tuple(images)


def _signatures(blocks: list[dict[str, Json]]) -> tuple[str, ...]:
    thoughts = (each for each in blocks if each.get("type") in ("thinking", "redacted_thinking"))
    return signatures_among(each.get("signature") or each.get("data") for each in thoughts)


def _usage(reply: Reply) -> dict[str, int]:
    """Only this dialect counts cached tokens outside its input tokens."""
    usage = {"input_tokens": reply.input_tokens - reply.cached, "output_tokens": OUTPUT_TOKENS}
    if reply.cached:
        usage["cache_read_input_tokens"] = reply.cache_read
        usage["cache_creation_input_tokens"] = reply.cache_write
    return usage


def _tool(tool: dict[str, Json]) -> Tool:
    schema = ONE_COMMAND if str(tool.get("type")).startswith("bash_") else tool.get("input_schema")
    return Tool(str(tool.get("name")), schema, str(tool.get("description") or ""))


def _block_events(index: int, block: dict[str, Json], pieces: Sequence[str]) -> Iterator[Json]:
    if block["type"] == "text":
        empty = block | {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
    elif block["type"] == "thinking":
        empty = block | {"thinking": "", "signature": ""}
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]
    elif block["type"] == "redacted_thinking":
        empty, deltas = block, []
    elif block["type"] == "compaction":
        empty, deltas = block | {"content": None}, [block | {"type": "compaction_delta"}]
    else:
        empty = block | {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
    yield {"type": "content_block_stop", "index": index}
