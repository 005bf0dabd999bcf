"""JSON that came from outside. Nothing about its shape can be assumed."""

from collections.abc import Callable, Iterator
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


def with_texts(value: Json, change: Callable[[str], str]) -> Json:
    """Nested data in which each text has been changed, keys too. So has a number, as its text."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(str(key)): with_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(inner, change) for inner in value]
    if type(value) is int and (changed := change(str(value))) != str(value):
        return changed
    return value
