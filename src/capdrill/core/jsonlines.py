"""Framing and parsing of JSON lines, with limits. No I/O."""

import json
from itertools import chain

from capdrill.core import limits
from capdrill.core.jsondata import Json


class LineTooLong(ValueError):
    pass


class Lines:
    """Turns chunks of bytes into whole lines, however the chunks were cut."""

    def __init__(self, limit: int = limits.LINE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[str]:
        """The lines that this chunk completes. An empty chunk is the end of the stream."""
        first, *later = chunk.split(b"\n")
        self._partial += first
        if max(map(len, [self._partial, *later])) > self._limit:
            raise LineTooLong
        whole = []
        if later or (not chunk and self._partial):
            whole = [bytes(self._partial), *later[:-1]]
            self._partial = bytearray(later[-1] if later else b"")
        return [line.decode(errors="replace").removesuffix("\r") for line in whole]


def parse(text: str | bytes) -> Json:
    """The JSON in a text, or None. Raises RecursionError if it nests past the limit."""
    try:
        value = json.loads(text)
    except ValueError:
        return None
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return value
        level = list(chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level))
    raise RecursionError
