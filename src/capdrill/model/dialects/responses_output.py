"""OpenAI Responses: the items of an answer, and the events that stream them."""

from collections.abc import Iterator, Sequence

from capdrill.core.jsondata import Json
from capdrill.core.model import Reply, ToolCall
from capdrill.model.dialects.base import Stream, sse, written_arguments


def items_of(reply: Reply, summary: str, key: str, tool: dict[str, Json]) -> list[Json]:
    """`tool` is the one that the reply calls, as the request declares it."""

    def item(kind: str, prefix: str, **fields: Json) -> Json:
        return {"type": kind, "id": prefix + key, "status": "completed", **fields}

    items = []
    if summary:
        items.append(
            {"type": "compaction", "id": f"cmp_{key}", "encrypted_content": f"sealed_{key}"}
        )
    if reply.reasoning or reply.signature:
        thoughts = [{"type": "summary_text", "text": reply.reasoning}] if reply.reasoning else []
        signed = {"encrypted_content": reply.signature} if reply.signature else {}
        items.append(item("reasoning", "rs_", summary=thoughts, **signed))
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        items.append(item("message", "msg_", role="assistant", content=[part]))
    if call := reply.call:
        kind, prefix, fields = _call(call, tool)
        items.append(item(kind, prefix, call_id=call.id, **fields))
    if reply.output_limit and items:
        items[-1]["status"] = "incomplete"
    return items


def _call(call: ToolCall, tool: dict[str, Json]) -> tuple[str, str, dict[str, Json]]:
    named = {"name": call.name} | {key: tool[key] for key in ("name", "namespace") if key in tool}
    match tool.get("type"):
        case "shell":
            return "shell_call", "sh_", {"action": call.arguments}
        case "local_shell":
            return (
                "local_shell_call",
                "sh_",
                {"action": call.arguments | {"type": "exec", "env": {}}},
            )
        case "tool_search":
            return "tool_search_call", "ts_", {"execution": "client", "arguments": call.arguments}
        case "custom":
            return "custom_tool_call", "ctc_", named | {"input": call.arguments.get("input", "")}
    return "function_call", "fc_", named | {"arguments": written_arguments(call.arguments)}


def stream_of(whole: Json, pieces: Sequence[str]) -> Stream:
    begun = whole | {"status": "in_progress", "output": [], "usage": None}
    begun.pop("incomplete_details", None)
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(whole["output"]):
        events.extend(_item_events(index, item, pieces))
    events.append({"type": f"response.{whole['status']}", "response": whole})
    events = [event | {"sequence_number": n} for n, event in enumerate(events)]
    deltas = (n for n, event in enumerate(events) if event["type"].endswith("output_text.delta"))
    pause = max(deltas, default=0) + 1
    return Stream(sse(events[:pause], named=True), sse(events[pause:], named=True))


def _item_events(index: int, item: dict[str, Json], pieces: Sequence[str]) -> Iterator[Json]:
    def event(kind: str, **fields: Json) -> Json:
        return {"type": f"response.{kind}", "output_index": index, "item_id": item["id"], **fields}

    begun = item | {"status": "in_progress"}
    if item["type"] == "message":
        (part,) = item["content"]
        yield event("output_item.added", item=begun | {"content": []})
        yield event("content_part.added", content_index=0, part=part | {"text": ""})
        for piece in pieces:
            yield event("output_text.delta", content_index=0, delta=piece, logprobs=[])
        yield event("output_text.done", content_index=0, text=part["text"], logprobs=[])
        yield event("content_part.done", content_index=0, part=part)
    elif item["type"] == "reasoning" and item["summary"]:
        (part,) = item["summary"]
        yield event("output_item.added", item=begun | {"summary": []})
        yield event("reasoning_summary_part.added", summary_index=0, part=part | {"text": ""})
        yield event("reasoning_summary_text.delta", summary_index=0, delta=part["text"])
        yield event("reasoning_summary_text.done", summary_index=0, text=part["text"])
        yield event("reasoning_summary_part.done", summary_index=0, part=part)
    elif item["type"] == "function_call":
        yield event("output_item.added", item=begun | {"arguments": ""})
        yield event("function_call_arguments.delta", delta=item["arguments"])
        yield event("function_call_arguments.done", name=item["name"], arguments=item["arguments"])
    else:
        yield event("output_item.added", item=item)
    yield event("output_item.done", item=item)
