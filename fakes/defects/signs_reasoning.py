"""It speaks Anthropic's Messages, and sends the model's signed reasoning back. That is no fault."""

import json

from capdrill.fakes.engine.conversation import text_part
from capdrill.fakes.engine.model import Completion

SHOWS = {"restore.reasoning": "kept"}


class SignsReasoning(Completion):
    signature = ""

    def path(self):
        return "/v1/messages"

    def body(self):
        chat = super().body()
        system, *messages = chat["messages"]
        tools = [tool["function"] for tool in chat["tools"]]
        return {
            "model": chat["model"],
            "stream": True,
            "output_config": {"effort": chat["reasoning_effort"]},
            "system": system["content"],
            "tools": [{"name": it["name"], "input_schema": it["parameters"]} for it in tools],
            "messages": [*map(as_message, messages)],
        }

    def as_chunk(self, event):
        match event:
            case {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage}:
                cached = {key: count for key, count in usage.items() if "cache" in key}
                whole = usage["input_tokens"] + sum(cached.values())
                return {
                    "choices": [{"finish_reason": "length" if why == "max_tokens" else why}],
                    "usage": {"prompt_tokens": whole, "prompt_tokens_details": cached},
                }
            case {"delta": {"signature": signature}}:
                self.signature = signature
        return {"choices": [{"delta": as_delta(event)}]}

    def message(self):
        return super().message() | {"signature": self.signature}


def as_delta(event):
    match event:
        case {"content_block": {"type": "tool_use", "id": call, "name": name}}:
            return {"tool_calls": [{"id": call, "function": {"name": name}}]}
        case {"delta": {"partial_json": arguments}}:
            return {"tool_calls": [{"function": {"arguments": arguments}}]}
        case {"delta": delta}:
            return {"content": delta.get("text"), "reasoning_content": delta.get("thinking")}
    return {}


def as_message(message):
    content = message["content"]
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
        return {"role": "user", "content": [result]}
    blocks = [text_part(content)] if isinstance(content, str) else [*map(as_block, content)]
    if signature := message.get("signature"):
        blocks.insert(0, {"type": "thinking", "thinking": "", "signature": signature})
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return {"role": message["role"], "content": blocks}


def as_block(part):
    if part["type"] == "text":
        return part
    data = part["image_url"]["url"].partition(",")[2]
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
