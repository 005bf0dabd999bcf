"""Prompts and tools repeat in every request. Evidence keeps each long part once."""

import hashlib
import json

from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json

REPEAT_BYTES = 300


class Abridger:
    def __init__(self) -> None:
        self._seen: dict[bytes, int] = {}

    def body(self, body: dict[str, Json], number: int) -> dict[str, Json]:
        return {key: self._abridged(value, number) for key, value in body.items()}

    def _abridged(self, value: Json, number: int) -> Json:
        text = json.dumps(value)
        if len(text) < REPEAT_BYTES:
            return value
        if not NONCE.search(text):
            first = self._seen.setdefault(hashlib.sha1(text.encode()).digest(), number)
            if first != number:
                return f"(as in request {first})"
        if isinstance(value, list):
            return [self._abridged(item, number) for item in value]
        if isinstance(value, dict) and "content" in value:
            return value | {"content": self._abridged(value["content"], number)}
        return value
