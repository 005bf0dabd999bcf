"""One streamed Chat Completions request.

It goes over a bare socket, since importing http.client would double the time that a fake takes to
start.
"""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader
from urllib.parse import urlsplit

from capdrill.fakes.engine.conversation import ChatMessage
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Failure, Json, Personality

Listener = Callable[[str], object]


class Completion(Overridable):
    """A request and its reply so far. Another thread may abort it."""

    def __init__(
        self, fake: Personality, settings: Json, messages: list[ChatMessage], tools: list[Json]
    ) -> None:
        self.fake = fake
        self._request: dict[str, Json] = {**settings, "messages": messages, "tools": tools}
        self._socket: socket.socket | None = None
        self._aborted = False
        self.text = ""
        self.calls: dict[int, Json] = {}
        # The input tokens, and how many of them the cache served or stored.
        self.tokens = self.cached = 0
        self.finish_reason = ""

    def path(self) -> str:
        return "/v1/chat/completions"

    def body(self) -> dict[str, Json]:
        return self._request | {"stream": True, "stream_options": {"include_usage": True}}

    def as_chunk(self, event: Json) -> Json:
        """One event of the stream, in the shape that Chat Completions gives it."""
        return event

    def make_up(self, on_text: Listener) -> "Completion":
        self.text = f"Fake {self.fake.name} reply {os.urandom(5).hex()}."
        on_text(self.text)
        return self

    def run(self, on_text: Listener = len, on_thought: Listener = len) -> "Completion":
        """Raises Failure."""
        if not self.fake.model_url:
            return self.make_up(on_text)
        try:
            for chunk in map(self.as_chunk, self._chunks(self.fake.model_url)):
                if chunk.get("error"):
                    raise Failure(f"API error: {json.dumps(chunk['error'])}")
                if usage := chunk.get("usage"):
                    self.tokens = usage["prompt_tokens"]
                    self.cached = sum(usage.get("prompt_tokens_details", {}).values())
                for choice in chunk.get("choices") or ():
                    self._add(delta := choice.get("delta") or {}, on_text)
                    if thought := delta.get("reasoning_content"):
                        on_thought(thought)
                    self.finish_reason = choice.get("finish_reason") or self.finish_reason
        except (OSError, ValueError) as error:
            raise Failure(f"API error: {error}") from None
        if not self.finish_reason:
            raise Failure("API error: the stream ended before the reply did")
        return self

    def abort(self) -> None:
        self._aborted = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def message(self) -> ChatMessage:
        calls = {"tool_calls": list(self.calls.values())} if self.calls else {}
        return {"role": "assistant", "content": self.text, **calls}

    def _add(self, delta: Json, on_text: Listener) -> None:
        if text := delta.get("content"):
            self.text += text
            on_text(text)
        for part in delta.get("tool_calls") or ():
            blank = {"type": "function", "function": {"name": "", "arguments": ""}}
            call = self.calls.setdefault(part.get("index", 0), {"id": part.get("id"), **blank})
            for key in ("name", "arguments"):
                call["function"][key] += part.get("function", {}).get(key) or ""

    def _chunks(self, base: str) -> Iterator[Json]:
        url = urlsplit(base.rstrip("/").removesuffix("/v1"))
        body = json.dumps(self.body()).encode()
        head = (
            f"POST {url.path}{self.path()} HTTP/1.1\r\nHost: {url.netloc}\r\n"
            "Authorization: Bearer dummy\r\nContent-Type: application/json\r\n"
            f"Connection: close\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        # A host given as bytes spares the import of the IDNA codec.
        address: Json = ((url.hostname or "").encode(), url.port or 80)
        with socket.create_connection(address) as connection, connection.makefile("rb") as reply:
            self._socket = connection
            if self._aborted:
                return
            connection.sendall(head.encode() + body)
            status = b"".join(reply.readline().split()[1:2]).decode()
            lines = _body_lines(reply)
            if status != "200":
                raise Failure(f"API error {status}: {b' '.join(lines).decode(errors='replace')}")
            for line in lines:
                if line.startswith(b"data:") and b"[DONE]" not in line[:12]:
                    yield json.loads(line[5:])


def _body_lines(reply: BufferedReader) -> Iterator[bytes]:
    chunked = False
    while header := reply.readline().strip().lower():
        chunked = chunked or (header.startswith(b"transfer-encoding") and b"chunked" in header)
    if not chunked:
        yield from reply
        return
    rest = b""
    while size := int(reply.readline().strip() or b"0", 16):
        *lines, rest = (rest + reply.read(size + 2)[:size]).split(b"\n")
        yield from lines
    yield rest
