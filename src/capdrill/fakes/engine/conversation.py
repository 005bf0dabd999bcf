"""A conversation, and the parts of its messages, which have the shape of Chat Completions."""

import binascii
from pathlib import Path

from capdrill.fakes.engine.personality import Failure, Json, Personality, new_uuid

ChatMessage = dict[str, Json]
Content = list[dict[str, Json]]


class FakeConversation:
    """Its attributes are what the store writes."""

    def __init__(self, fake: Personality, cwd: str, identifier: str | None = None) -> None:
        self.id = identifier or new_uuid()
        self.cwd = cwd
        self.model = fake.default_model()
        self.mode = fake.default_mode()
        self.effort = fake.data.get("effort", "")
        # What the client has appended to the system prompt.
        self.system_text = ""
        self.messages: list[ChatMessage] = []
        # After a compaction, `summary` stands in for the first `summarised` messages.
        self.summary = ""
        self.summarised = 0
        self.tokens = 0
        # The input tokens of all its turns.
        self.spent = 0
        self.revision = ""
        # What the next title request quotes. None: there will be no such request.
        self.to_title: list[str] | None = [] if fake.data.get("titles") else None

    def context(self) -> list[ChatMessage]:
        recent = self.messages[self.summarised :]
        return [user(f"Earlier, in summary: {self.summary}"), *recent] if self.summary else recent

    def transcript(self) -> list[tuple[str, str]]:
        """The role and text of all that the user and the model said."""
        said = ((message["role"], text_of(message["content"])) for message in self.messages)
        return [(role, text) for role, text in said if text and role != "tool"]

    def open_calls(self) -> list[Json]:
        """The tool calls that have no result."""
        answered = {message.get("tool_call_id") for message in self.messages}
        calls = (call for message in self.messages for call in message.get("tool_calls", ()))
        return [call for call in calls if call["id"] not in answered]

    def answer(self, call: str, result: str) -> None:
        self.messages.append({"role": "tool", "tool_call_id": call, "content": result})


def user(content: str | Content) -> ChatMessage:
    return {"role": "user", "content": content}


def text_part(text: str) -> dict[str, Json]:
    return {"type": "text", "text": text}


def image_part(media_type: str, encoded: str) -> dict[str, Json]:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{encoded}"}}


def image_in(path: Path) -> dict[str, Json]:
    try:
        encoded = binascii.b2a_base64(path.read_bytes(), newline=False).decode()
    except OSError as error:
        raise Failure(f"cannot read the image {path}: {error.strerror}") from None
    return image_part(f"image/{path.suffix[1:].lower().replace('jpg', 'jpeg')}", encoded)


def anthropic_content(blocks: Json) -> Content:
    return [
        image_part(block["source"]["media_type"], block["source"]["data"])
        if block["type"] == "image"
        else text_part(_words_of(block))
        for block in ([text_part(blocks)] if isinstance(blocks, str) else blocks)
    ]


def _words_of(block: Json) -> str:
    if block["type"] == "document" and block["source"]["type"] == "text":
        return str(block["source"]["data"])
    return str(block["text"]) if block["type"] == "text" else f"[{block['type']}]"


def words_in(content: Content) -> Content:
    return [part for part in content if part["type"] == "text"]


def images_in(content: Content) -> Content:
    return [part for part in content if part["type"] != "text"]


def text_of(content: str | Content | None) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in words_in(content))
    return content or ""
