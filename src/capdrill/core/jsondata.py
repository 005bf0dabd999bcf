"""JSON that came from outside. Nothing about its shape can be assumed."""

from collections.abc import Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any


def dig(value: Json, *path: str) -> Json:
    """The value at a path of keys, or None where the JSON has another shape."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Json) -> list[dict[str, Json]]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def leaves(value: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Each plain value in nested data, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, path)
    else:
        yield path, value
