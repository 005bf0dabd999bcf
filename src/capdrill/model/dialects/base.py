"""What every dialect provides. An instance is one request, and the answer to it."""

import json
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from capdrill.core.jsondata import Json, objects
from capdrill.core.model import Message, ModelRequest, Reply, ReplyFeature, Role
from capdrill.model.unread import Extra

OUTPUT_TOKENS = 10
RATE_LIMITED = 429
# Under this and an id, a GET of that id finds its answer.
SHOWN = "GET "
# A custom tool takes one text, and has no schema of its own.
ONE_TEXT = {"properties": {"input": {"type": "string"}}, "required": ["input"]}
# What the vendors' own shell tools take. A request names only their type.
ONE_COMMAND = {"properties": {"command": {"type": "string"}}, "required": ["command"]}


class Refused(Exception):
    """The real API would answer HTTP 400."""


@dataclass(frozen=True)
class Stream:
    """A reply in two parts. A held one trickles between them, and a cut one ends."""

    head: bytes
    tail: bytes
    content_type: str = "text/event-stream"


@dataclass
class Dialect(ABC):
    path: str
    query: Mapping[str, str]
    body: dict[str, Json]
    # What clients have left on this server, by the id that they got for it.
    stored: dict[str, Json]
    # All in the request that was not interpreted.
    extras: list[Extra] = field(default_factory=list)
    # The provider's own summary, if the answer has one.
    summary: str = ""
    # The answer's ids and time stay the same while it trickles.
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    created: int = field(default_factory=lambda: int(time.time()))

    name: ClassVar[str]
    FEATURES: ClassVar[frozenset[ReplyFeature]]
    # The key of a request's body under which its messages are listed.
    CONVERSATION: ClassVar[str]
    # How the paths end: of a reply, of a token count, and of a request to store something.
    REPLY: ClassVar[str]
    COUNT: ClassVar[str] = "(?!)"
    STORE: ClassVar[str] = "(?!)"

    @classmethod
    def serves(cls, path: str) -> bool:
        return bool(re.search(f"({cls.REPLY}|{cls.COUNT}|{cls.STORE})/?$", path))

    def is_for(self, ending: str) -> bool:
        return bool(re.search(f"({ending})/?$", self.path))

    @abstractmethod
    def parse(self) -> ModelRequest:
        """All that the model would see, with what the client left on the server."""

    @abstractmethod
    def whole(self, reply: Reply) -> Json: ...

    @abstractmethod
    def stream(self, reply: Reply, pieces: Sequence[str]) -> Stream:
        """`pieces` make up the reply's text. With more of them, the head only grows."""

    @abstractmethod
    def error(self, reply: Reply) -> Json: ...

    def count(self, tokens: int) -> Json:
        return {"input_tokens": tokens}

    def store(self) -> Json:
        raise Refused("This API stores nothing.")

    def keep(self, request: ModelRequest, reply: Reply) -> None:  # noqa: B027
        """Stores the exchange, where the API lets a later request refer to it."""

    @property
    def compacts_above(self) -> int | None:
        """The tokens beyond which the client asks the provider to compact."""
        return None

    @property
    def pauses_after_compacting(self) -> bool:
        return False

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    def _stored(self, identifier: Json, what: str) -> Json:
        if str(identifier) not in self.stored:
            raise Refused(f"{what} with id '{identifier}' not found.")
        return self.stored[str(identifier)]

    def _note_fields(self, record: Mapping[str, Json], known: Collection[str]) -> None:
        self.extras += [Extra(key, value) for key, value in record.items() if key not in known]

    def _note_part(self, part: Mapping[str, Json], name: object = None) -> None:
        self.extras.append(Extra(str(name or part.get("type")), part, is_content=True))


def with_reply(request: ModelRequest, reply: Reply) -> tuple[Message, ...]:
    said = Message("assistant", reply.text, (reply.call,) if reply.call else ())
    return (*request.messages, *([said] if reply.text or reply.call else []))


def sse(events: Iterable[Json], named: bool = False) -> bytes:
    return "".join(
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ).encode()


def role_of(name: Json) -> Role:
    if name in ("assistant", "model"):
        return "assistant"
    if name in ("system", "developer"):
        return "system"
    return "tool" if name in ("tool", "function") else "user"


def text_of(content: Json) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in objects(content) if isinstance(part.get("text"), str))


def effort_of(*settings: Json) -> str:
    """The first of a request's settings that is given. A budget of 0 is one."""
    return next((str(each).lower() for each in settings if each not in (None, "")), "")


def signatures_among(values: Iterable[Json]) -> tuple[str, ...]:
    return tuple(each for each in values if each and isinstance(each, str))


def image_data(url: Json) -> str:
    return str(url).rpartition(";base64,")[2]


def written_arguments(arguments: Json) -> str:
    """Without spaces, as real models write them. An agent that writes them anew must match that."""
    return json.dumps(arguments, separators=(",", ":"))


def parsed_arguments(arguments: Json) -> Json:
    try:
        return json.loads(arguments)
    except (TypeError, ValueError):
        return arguments


def openai_cached(reply: Reply) -> Json:
    return {"cached_tokens": reply.cache_read, "cache_write_tokens": reply.cache_write}


def openai_error(reply: Reply) -> Json:
    code = "context_length_exceeded" if reply.overflow else None
    too_long = "This model's maximum context length is 128000 tokens. Reduce the length."
    message = too_long if reply.overflow else reply.text
    kind = "invalid_request_error" if reply.status < 500 else "server_error"
    if reply.status == RATE_LIMITED:
        kind, code = "requests", "rate_limit_exceeded"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
