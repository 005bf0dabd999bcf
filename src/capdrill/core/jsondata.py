"""JSON that came from outside. Nothing about its shape can be assumed."""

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
