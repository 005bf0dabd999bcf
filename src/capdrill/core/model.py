"""What a model is sent and what it answers, in no vendor's dialect."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from capdrill.core.jsondata import Json

Role: TypeAlias = Literal["system", "user", "assistant", "tool"]

CHARACTERS_IN_TOKEN = 4
TOKENS_IN_IMAGE = 1000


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


@dataclass(frozen=True)
class Reply:
    text: str = ""
    call: ToolCall | None = None
    # Unless given, it follows the request.
    input_tokens: int = 0
    # An HTTP error in place of an answer; `text` is then its message.
    status: int = 200
    # The context is too long: each vendor has its own way to say so.
    overflow: bool = False
    # The connection drops after the first part of the answer.
    cut: bool = False
    # What the model thinks before it answers.
    reasoning: str = ""
