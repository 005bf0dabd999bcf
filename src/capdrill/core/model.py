"""What a model is sent and what it answers, in no vendor's dialect."""

import re
import secrets
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal, TypeAlias

from capdrill.core.jsondata import Json

Role: TypeAlias = Literal["system", "user", "assistant", "tool"]

CHARACTERS_IN_TOKEN = 4
TOKENS_IN_IMAGE = 1000

_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


class ReplyFeature(StrEnum):
    """What a reply has only if it is scripted, and its dialect has it. Each is a field's name."""

    CACHE_READ = "cache_read"
    CACHE_WRITE = "cache_write"
    SIGNATURE = "signature"
    REDACTED = "redacted"
    OUTPUT_LIMIT = "output_limit"


def new_signature() -> str:
    """A signature that exists nowhere else. It is the same in both alphabets of base64."""
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Tool:
    name: str
    schema: Json
    description: str = field(default="", compare=False)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Json


def new_call(name: str, arguments: Json) -> ToolCall:
    # Nine letters and digits is the one form of id that every vendor accepts.
    return ToolCall("c" + secrets.token_hex(4), name, arguments)


@dataclass(frozen=True)
class Message:
    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    # For a tool's result: the id of its call.
    answers: str = ""
    # Base64, or a URL where the picture was passed by reference.
    images: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelRequest:
    model: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    stream: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    # It asks the provider for a summary, and not the model for a reply.
    compacts: bool = False
    # The names of parts that capdrill could not interpret. With any, nothing is surely absent.
    unread: tuple[str, ...] = ()
    # Those of earlier replies that the model gets back, oldest first. Redacted reasoning counts.
    signatures: tuple[str, ...] = ()
    # The reasoning that it asks for: a level in lower case, or else a budget of tokens in digits.
    effort: str = ""
    # The dialect's name, and what a reply in it can have.
    dialect: str = ""
    features: frozenset[ReplyFeature] = frozenset()
    # The evidence shares parts of this, so others read `body`.
    received: Mapping[str, Json] = field(default_factory=dict, compare=False, repr=False)

    @property
    def body(self) -> dict[str, Json]:
        """A copy of the JSON that the agent sent, whole and in its own order."""
        return deepcopy(dict(self.received))

    @cached_property
    def tokens(self) -> int:
        """About what a provider would count."""
        said = sum(len(each.text) + len(str(each.calls)) for each in self.messages)
        offered = sum(len(tool.description) + len(str(tool.schema)) for tool in self.tools)
        return (said + offered) // CHARACTERS_IN_TOKEN + TOKENS_IN_IMAGE * len(self.images) + 1

    @cached_property
    def images(self) -> tuple[str, ...]:
        return tuple(image for message in self.messages for image in message.images)

    def has(self, word: str) -> bool:
        return any(word in message.text for message in self.messages)

    def count(self, word: str) -> int:
        """How often the conversation says a word, outside the system prompt."""
        return sum(m.text.count(word) for m in self.messages if m.role != "system")

    def saying(self, word: str) -> Message | None:
        """The last message that has a word."""
        return next((m for m in reversed(self.messages) if word in m.text), None)

    def after(self, word: str) -> tuple[Message, ...]:
        """The messages that follow the first one outside the system prompt to have a word."""
        for at, message in enumerate(self.messages):
            if message.role != "system" and word in message.text:
                return self.messages[at + 1 :]
        return ()


@dataclass(frozen=True, kw_only=True)
class ReplyOptions:
    """The fields of `ReplyFeature`, which a script's step hands on to its reply."""

    # The parts of the input tokens that were read from the provider's cache, and written to it.
    cache_read: int = 0
    cache_write: int = 0
    # The reasoning's signature, in base64. It needs no text of reasoning.
    signature: str = ""
    # The data of a block of redacted reasoning, in base64.
    redacted: str = ""
    # The reply says that it stopped at the limit of output tokens.
    output_limit: bool = False

    @property
    def features(self) -> tuple[ReplyFeature, ...]:
        """The features that are in use."""
        return tuple(each for each in ReplyFeature if getattr(self, each))

    @property
    def options(self) -> dict[str, Json]:
        """The value of each feature that is in use, by its field's name."""
        return {each.value: getattr(self, each) for each in self.features}

    @property
    def cached(self) -> int:
        return self.cache_read + self.cache_write

    def _check(self, input_tokens: int, fails: bool) -> None:
        if fails and self.features:
            raise ValueError(f"a reply that fails cannot have {', '.join(self.features)}")
        if min(self.cache_read, self.cache_write) < 0:
            raise ValueError("cache_read and cache_write cannot be negative")
        if 0 < input_tokens < self.cached:
            raise ValueError(f"input_tokens includes the cached ones, so is at least {self.cached}")
        for data in (self.signature, self.redacted):
            if not _BASE64.fullmatch(data):
                raise ValueError(f"{data!r} is not base64, as clients expect: use new_signature()")


@dataclass(frozen=True)
class Reply(ReplyOptions):
    text: str = ""
    call: ToolCall | None = None
    # All of the input, cached or not. Unless given, it follows the request.
    input_tokens: int = 0
    # An HTTP error in place of an answer; `text` is then its message.
    status: int = 200
    # The context is too long: each vendor has its own way to say so.
    overflow: bool = False
    # The connection drops after the first part of the answer.
    cut: bool = False
    # What the model thinks before it answers.
    reasoning: str = ""

    def __post_init__(self) -> None:
        self._check(self.input_tokens, fails=self.cut or self.status != 200)

    def tokens_for(self, request: ModelRequest) -> int:
        """The input tokens that this reply reports."""
        return self.input_tokens or request.tokens + self.cached
