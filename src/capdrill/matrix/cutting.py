"""Makes an agent's JSON small. Whatever goes leaves a mark, and no nonce goes.

A nonce that is missing from a cut message was therefore missing from the whole one.
"""

import json
from typing import NamedTuple

from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json

CUT = "[cut]"
CONVERSATIONS = ("messages", "input", "contents")
AROUND_NONCE = 24
# Up to this length, a string is a name or an id, and a part of it would be of no use.
NAME_LENGTH = 64
# Of the rest of a model request, only words stay, such as a role.
WORD_LENGTH = 24


class Limits(NamedTuple):
    characters: int
    items: int
    depth: int


# From mild to harsh. Long texts and menus go first, then whatever is nested deepest.
_LIMITS = (
    Limits(4000, 100, 50),
    Limits(600, 20, 50),
    Limits(200, 8, 50),
    *(Limits(NAME_LENGTH, 4, depth) for depth in (50, 6, 5, 4)),
    Limits(NAME_LENGTH, 0, 4),
    Limits(NAME_LENGTH, 0, 3),
)


def fitted(value: Json, size: int) -> Json:
    """As much of it as fits in about `size` characters of JSON."""
    for limits in _LIMITS:
        small = _cut(value, limits)
        if len(json.dumps(small)) <= size:
            break
    return small


def _cut(value: Json, limits: Limits) -> Json:
    if isinstance(value, str):
        return _shortened(value, limits.characters)
    if not isinstance(value, dict | list) or not value:
        return value
    if limits.depth <= 0 and not has_nonce(value):
        return CUT
    inner = limits._replace(depth=limits.depth - 1)
    if isinstance(value, dict):
        return {key: _cut(each, inner) for key, each in value.items()}
    needed = (number + 1 for number, each in enumerate(value) if has_nonce(each))
    end = max([limits.items, *needed])
    kept = [
        _cut(each, inner) if number < limits.items or has_nonce(each) else CUT
        for number, each in enumerate(value[:end])
    ]
    return [*kept, f"[cut: {len(value) - end} items]"] if len(value) > end else kept


def small_request(body: Json, newest_only: bool = False) -> Json:
    """A model request: its nonces, each in its place, and the end of its conversation.

    With `newest_only` the earlier messages go, nonces and all. That is for a grid, where
    each of a hundred proofs is about the last message of one long conversation.
    """
    if not isinstance(body, dict):
        return fitted(body, 400)
    small = {key: _nonces(each) for key, each in body.items() if key not in CONVERSATIONS}
    for key in filter(body.__contains__, CONVERSATIONS):
        if isinstance(body[key], list) and body[key]:
            *earlier, newest = body[key]
            gone = [f"[cut: {len(earlier)} items]"] if earlier else []
            kept = gone if newest_only else list(map(_nonces, earlier))
            small[key] = [*kept, fitted(newest, 500)]
        else:
            small[key] = _nonces(body[key])
    return small


def _nonces(value: Json) -> Json:
    if not has_nonce(value):
        if isinstance(value, dict | list) or len(str(value)) > WORD_LENGTH:
            return CUT
        return value
    if isinstance(value, dict):
        return {key: _nonces(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_nonces, value))
    return _shortened(value, 0)


def has_nonce(value: Json) -> bool:
    return bool(NONCE.search(value if isinstance(value, str) else json.dumps(value)))


def _shortened(text: str, length: int) -> str:
    """Its start and its end, which together have that length, and the words around each nonce."""
    if len(text) <= length:
        return text
    spans = [
        (0, length // 2),
        *((hit.start() - AROUND_NONCE, hit.end() + AROUND_NONCE) for hit in NONCE.finditer(text)),
        (len(text) - length // 2, len(text)),
    ]
    parts, done = [], 0
    for start, end in sorted(spans):
        mark = f"[cut: {start - done} characters]"
        if start - done > len(mark):
            parts.append(mark)
            done = start
        parts.append(text[done:end])
        done = max(done, end)
    return "".join(parts)
