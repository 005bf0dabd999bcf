"""Whether a provider's cache could serve one request from another.

A provider reads the tools, then the system text, then the history, and can reuse what it has read
up to the first difference. Where a request marks blocks to be cached, it keeps none after the last.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import ModelRequest

_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_HISTORY = ("messages", "input", "contents")
# Of an item's fields beside its content, these reach the model. An id or a status does not.
_SAID = (
    *("tool_calls", "tool_call_id", "reasoning_content", "name", "arguments", "input", "output"),
    *("call_id", "encrypted_content", "action", "tools"),
)
_MARK = "cache_control"
# The provider takes this block out before it reads the rest.
_BILLING = "x-anthropic-billing-header:"


class Block(NamedTuple):
    place: str
    text: str
    is_marked: bool = False


class Break(NamedTuple):
    place: str
    before: str
    after: str
    # The part of the earlier request that comes before it.
    share: float


def first_break(earlier: ModelRequest, later: ModelRequest) -> Break | None:
    """Where the later request stops repeating the earlier one, if it does."""
    # A request that names a stored history does not spell it out.
    read = _as_resolved if _refers(earlier) or _refers(later) else _as_sent
    old, new = list(read(earlier)), list(read(later))
    marks = [at for at, block in enumerate(old) if block.is_marked and block.place == "history"]
    old = old[: marks[-1] + 1] if marks else old
    for at, block in enumerate(old):
        other = new[at].text if at < len(new) else ""
        if block.text != other:
            pairs = enumerate(zip(block.text, other, strict=False))
            same = next((n for n, (a, b) in pairs if a != b), min(len(block.text), len(other)))
            shown = slice(max(same - 40, 0), same + 80)
            sizes = [len(each.text) for each in old]
            share = (sum(sizes[:at]) + same) / sum(sizes)
            return Break(block.place, block.text[shown], other[shown], share)
    return None


def _refers(request: ModelRequest) -> bool:
    body = request.received
    stored = body.get("previous_response_id") or body.get("conversation")
    return bool(stored or dig(body.get("thread"), "previous_message_id"))


def _as_resolved(request: ModelRequest) -> Iterator[Block]:
    yield from (Block("tools", f"{it.name} {it.description} {it.schema}") for it in request.tools)
    for message in request.messages:
        place = "system text" if message.role == "system" else "history"
        yield Block(place, f"{message.role}: {message.text} {message.calls}")


def _as_sent(request: ModelRequest) -> Iterator[Block]:
    body = request.received
    yield from (_block("tools", "", tool) for tool in objects(body.get("tools")))
    for key in _SYSTEM:
        for part in _parts(dig(body.get(key), "parts") or body.get(key)):
            if not str(dig(part, "text")).startswith(_BILLING):
                yield _block("system text", "", part)
    for key in _HISTORY:
        items = [{"content": body[key]}] if isinstance(body.get(key), str) else body.get(key)
        for item in objects(items):
            role = str(item.get("role", ""))
            place = "system text" if role in ("system", "developer") else "history"
            for part in _parts(item.get("content") or item.get("parts")):
                yield _block(place, role, part)
            # The calls of Chat, and the items of Responses that are no messages.
            rest = {name: item[name] for name in _SAID if item.get(name)}
            if role == "tool":
                rest.pop("name", None)  # which Chat Completions does not define
            if rest:
                yield _block(place, role, rest)


def _parts(content: Json) -> list[Json]:
    """A text is the same as a list of one block."""
    return [{"text": content}] if content and isinstance(content, str) else objects(content)


def _block(place: str, role: str, part: dict[str, Json]) -> Block:
    said = {key: value for key, value in part.items() if key != _MARK}
    if isinstance(said.get("content"), list | str):
        said["content"] = [_block(place, "", inner).text for inner in _parts(said["content"])]
    text = said["text"] if isinstance(said.get("text"), str) else _written(said, place)
    return Block(place, f"{role}: {text}" if role else text, _MARK in part)


def _written(part: dict[str, Json], place: str) -> str:
    """The order of a schema's keys reaches the model, and that of a block's does not."""
    return json.dumps(part if place == "tools" else dict(sorted(part.items())), ensure_ascii=False)
