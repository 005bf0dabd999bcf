"""Which of a request's uninterpreted parts could hold, or point to, what a drill looks for.

Agents add settings and telemetry to every request, and those must not make all cells unknown.
So what was already in the first turn counts only if it has a nonce or a blob of its own.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json
from capdrill.core.model import ModelRequest

_BLOB = re.compile(r'[^\s"]{200}')
_ID = re.compile(r'"(?=[^\s"]*\d)[^\s"]+"')


@dataclass(frozen=True)
class Extra:
    name: str
    value: Json
    # A part of a message or an item of the conversation, and not a field beside them.
    is_content: bool = False


class Unread:
    def __init__(self) -> None:
        self._usual: set[str] = set()
        self._prompts: set[str] = set()

    def among(self, extras: Sequence[Extra], request: ModelRequest) -> tuple[str, ...]:
        filled = [extra for extra in extras if extra.value not in (None, "", [], {})]
        if len(self._prompts) < 2:
            words = (word for each in request.messages for word in NONCE.findall(each.text))
            self._prompts.update(word for word in words if word.startswith("ask"))
        if len(self._prompts) < 2:
            self._usual.update(extra.name for extra in filled)
        return tuple(sorted({extra.name for extra in filled if self._matters(extra, request)}))

    def _matters(self, extra: Extra, request: ModelRequest) -> bool:
        text, is_new = json.dumps(extra.value), extra.name not in self._usual
        if not all(map(request.has, NONCE.findall(text))):
            return True
        if extra.is_content:
            return is_new or bool(_BLOB.search(text))
        # An id can stand for the history only where that is not in the messages.
        has_history = any(message.role == "assistant" for message in request.messages)
        return is_new and bool(_BLOB.search(text) or (_ID.search(text) and not has_history))
