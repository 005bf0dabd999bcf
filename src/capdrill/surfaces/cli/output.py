"""What can be read from a headless CLI's stdout, without knowing its vendor."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from capdrill.core import jsonlines
from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json, dig, leaves

# A list counts only if it is not like "[1] Hello".
_OPENING = re.compile(r'\s*(\{|\[\s*($|[{"]))')
_FAILED = ("error", "failed", "turn.failed")
_CANCELLED = ("cancelled", "canceled", "interrupted")


def failure_in(lines: Sequence[str]) -> str:
    """Some CLIs exit with 0, and say in JSON that the turn failed. This is what they said."""
    text, said = "\n".join(lines), [line for line in lines if line.strip()]
    # Beside a reply, only the last word counts: the agent may have recovered from the others.
    replied = any(word.startswith("reply") for word in NONCE.findall(text))
    places = [text, *reversed(said[-1:] if replied else said)]
    return next((each for each in places if _is_failure(jsonlines.parse(each))), "")


def _is_failure(record: Json) -> bool:
    if dig(record, "is_error") is True or dig(record, "success") is False:
        return True
    return bool(dig(record, "error")) or any(dig(record, k) in _FAILED for k in ("type", "status"))


def says_cancelled(lines: Sequence[str]) -> bool:
    """Whether its last JSON has a field, such as a status, whose whole value is that word."""
    records = filter(None, map(jsonlines.parse, reversed(lines)))
    return any(value in _CANCELLED for _, value in leaves(next(records, None)))


def message_in(line: str) -> str:
    parsed = jsonlines.parse(line)
    places = (("error", "message"), ("error", "data", "message"), ("errors",), ("result",))
    return str(next((found for place in places if (found := dig(parsed, *place))), line))


def stray_lines(lines: Sequence[tuple[int, str]]) -> list[tuple[int, str]] | None:
    """Those outside any JSON document. None for plain text, which has no protocol to break."""
    messages = messages_in(lines)
    stray = [(event, line[:4000]) for event, line in messages if isinstance(line, str)]
    return stray if len(stray) < len(messages) else None


def messages_in(lines: Sequence[tuple[int, str]]) -> list[tuple[int, Json]]:
    """Each JSON document, with the event of its first line, and each line outside of one."""
    text, decoder = "\n".join(line for _, line in lines), json.JSONDecoder()
    messages, start, covered = list[tuple[int, Json]](), 0, 0
    for event, line in lines:
        opening, end = start + len(line) - len(line.lstrip()), start + len(line)
        if start >= covered and _OPENING.match(line):
            with suppress(ValueError, RecursionError):
                document, covered = decoder.raw_decode(text, opening)
                messages.append((event, document))
        if text[max(start, covered) : end].strip():
            messages.append((event, line))
        start = end + 1
    return messages
