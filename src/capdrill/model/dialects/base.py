"""What every dialect provides."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from capdrill.core.jsondata import Json, objects
from capdrill.core.model import ModelRequest, Reply, Role

OUTPUT_TOKENS = 10


@dataclass(frozen=True)
class Stream:
    """Server-sent events in two parts. A held reply pauses between them, and a cut one ends."""

    head: bytes
    tail: bytes


class Dialect(ABC):
    name: str
    paths: tuple[str, ...]

    @abstractmethod
    def parse(self, path: str, body: dict[str, Json]) -> ModelRequest: ...

    @abstractmethod
    def whole(self, reply: Reply, model: str) -> Json: ...

    @abstractmethod
    def stream(self, reply: Reply, model: str) -> Stream: ...

    @abstractmethod
    def error(self, reply: Reply) -> Json: ...


def sse(events: Iterable[Json], named: bool = False) -> bytes:
    return "".join(
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ).encode()


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def role_of(name: Json) -> Role:
    if name in ("assistant", "model"):
        return "assistant"
    if name in ("system", "developer"):
        return "system"
    return "tool" if name == "tool" else "user"


def text_of(content: Json) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in objects(content) if isinstance(part.get("text"), str))


def image_data(url: Json) -> str:
    return str(url).rpartition(";base64,")[2]


def parsed_arguments(arguments: Json) -> Json:
    try:
        return json.loads(arguments)
    except (TypeError, ValueError):
        return arguments


def openai_error(reply: Reply) -> Json:
    code = "context_length_exceeded" if reply.overflow else None
    too_long = "This model's maximum context length is 128000 tokens. Reduce the length."
    message = too_long if reply.overflow else reply.text
    kind = "invalid_request_error" if reply.status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
