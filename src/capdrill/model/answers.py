"""Answers that someone else's tests queue, and which request gets each.

The rules:
- A side request, such as one for a title, takes no answer.
- Answers that were queued for a mark go only to a conversation whose prompts have that mark, and
  such a conversation takes no others. So tests can run side by side.
- Each queue is served in order. When it is empty, a request gets a plain reply.
"""

import re
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from capdrill.core.errors import suggestion
from capdrill.core.jsondata import Json
from capdrill.core.model import ModelRequest, Reply, new_call
from capdrill.model.provider import ModelExchange
from capdrill.model.requests import Rehearsal
from capdrill.model.shell_tool import find_shell_tool

# The mark of the queue for conversations that have none.
UNMARKED = ""

_KINDS = ("say", "run", "call", "fail")
_KEYS: Mapping[str, type] = {
    "say": str,
    "run": str,
    "call": str,
    "arguments": dict,
    "fail": int,
    "hold": bool,
    "reasoning": str,
    "signature": str,
    "redacted": str,
    "cut": bool,
    "output_limit": bool,
    "input_tokens": int,
    "cache_read": int,
    "cache_write": int,
}
_TYPES = {str: "a text", int: "a whole number", bool: "true or false", dict: "an object"}


@dataclass(frozen=True)
class QueuedAnswer:
    written: Mapping[str, Json]
    reply: Reply

    @classmethod
    def read(cls, written: Json) -> "QueuedAnswer":
        """Raises ValueError with the cause."""
        if not isinstance(written, dict):
            raise ValueError('it must be an object, such as {"say": "done"}')
        for key, value in written.items():
            if key not in _KEYS:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, _KEYS)}")
            if type(value) is not _KEYS[key]:
                raise ValueError(f"{key!r} must be {_TYPES[_KEYS[key]]}")
        faults = {
            f"it needs one of {', '.join(_KINDS)}": not written.keys() & _KINDS,
            "'fail' goes with no other key but 'say', its message": (
                "fail" in written and written.keys() - {"fail", "say"}
            ),
            "'fail' must be an HTTP status from 400 to 599": (
                not 400 <= written.get("fail", 400) <= 599
            ),
            "it can have 'run' or 'call', not both": {"run", "call"} <= written.keys(),
            "'arguments' needs 'call'": "arguments" in written and "call" not in written,
            "'run' and 'call' cannot be empty": "" in (written.get("run"), written.get("call")),
            "'input_tokens' cannot be negative": written.get("input_tokens", 0) < 0,
        }
        if fault := next((fault for fault, holds in faults.items() if holds), None):
            raise ValueError(fault)
        if "fail" in written:
            message = written.get("say", "Scripted failure.")
            return cls(written, Reply(message, status=written["fail"]))
        options = {key: written[key] for key in written.keys() - {*_KINDS, "arguments", "hold"}}
        return cls(written, Reply(written.get("say", ""), **options))

    def reply_to(self, request: ModelRequest) -> Reply:
        if command := self.written.get("run"):
            shell = find_shell_tool(request.tools)
            name = shell.name if shell else "shell"
            arguments = shell.arguments(command) if shell else {"command": command}
        elif name := self.written.get("call", ""):
            arguments = self.written.get("arguments", {})
        else:
            return self.reply
        return replace(self.reply, call=new_call(name, arguments))


@dataclass(frozen=True)
class Answered:
    request: ModelRequest
    is_side: bool
    # None if it got a plain reply.
    answer: QueuedAnswer | None = None
    gate: Future[None] = field(default_factory=Future)


class AnswerQueues:
    """This is a script for a ModelServer. It is safe from any thread."""

    def __init__(self, rehearsal: Rehearsal | None = None) -> None:
        self._rehearsal = rehearsal or Rehearsal()
        self._queues: dict[str, deque[QueuedAnswer]] = {}
        self._answered: list[Answered] = []
        self._lock = threading.Lock()

    def add(self, answers: Iterable[QueuedAnswer], mark: str = UNMARKED) -> None:
        with self._lock:
            self._queues.setdefault(mark, deque()).extend(answers)

    def waiting(self, mark: str | None = None) -> list[QueuedAnswer]:
        """The answers of one mark, or of all."""
        with self._lock:
            return [it for each in self._marks(mark) for it in self._queues[each]]

    def clear(self, mark: str | None = None) -> None:
        with self._lock:
            for each in self._marks(mark):
                self._queues[each].clear()

    def answered(self, mark: str | None = None) -> list[Answered]:
        with self._lock:
            return [it for it in self._answered if not mark or _place(mark, it.request)]

    def release(self, mark: str | None = None) -> None:
        """Lets the replies that are held go on to their end."""
        for each in self.answered(mark):
            if not each.gate.done():
                each.gate.set_result(None)

    def forget(self, mark: str | None = None) -> None:
        self.release(mark)
        with self._lock:
            self._answered = [it for it in self._answered if mark and not _place(mark, it.request)]

    def __call__(self, exchange: ModelExchange) -> Reply:
        request = exchange.request
        is_side = request.compacts or self._rehearsal.is_side(request)
        with self._lock:
            queue = None if is_side else self._queue_for(request)
            answered = Answered(request, is_side, queue.popleft() if queue else None)
            self._answered.append(answered)
        if not answered.answer:
            return Reply(f"Scripted reply {exchange.number}.")
        if answered.answer.written.get("hold"):
            exchange.hold = answered.gate
        return answered.answer.reply_to(request)

    def _marks(self, mark: str | None) -> list[str]:
        return [each for each in self._queues if mark in (None, each)]

    def _queue_for(self, request: ModelRequest) -> deque[QueuedAnswer] | None:
        """Of several marks, the one in the latest prompt counts."""
        places = {mark: _place(mark, request) for mark in self._queues if mark != UNMARKED}
        latest = max(places, key=lambda mark: (places[mark], len(mark)), default=UNMARKED)
        return self._queues.get(latest if places.get(latest) else UNMARKED)


def _place(mark: str, request: ModelRequest) -> int:
    """The number of the last prompt that has the mark as whole words, or 0."""
    whole = re.compile(rf"(?<!\w){re.escape(mark)}(?!\w)")
    numbered = enumerate(request.messages, 1)
    return max((n for n, it in numbered if it.role == "user" and whole.search(it.text)), default=0)
