"""JSON with checked fields. Every fault is a ValueError that says where it is."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


def parse_json(text: str | bytearray, file: object) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{file}: not valid {error.encoding} at byte {error.start}") from None
    except KeyError as twice:
        raise ValueError(f"{file}: the key {twice} is given twice in one object") from None
    except (RecursionError, ValueError):
        raise ValueError(f"{file}: nested too deeply, or holds an endless number") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A badly resolved merge can leave two values for one key. Neither can be trusted."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


class Fields:
    """An object. A key whose value is null counts as left out."""

    def __init__(self, value: object, where: str) -> None:
        self.where = where
        if not isinstance(value, dict):
            self.fail("expected an object")
        self.value: dict[str, Any] = value

    def fail(self, cause: str) -> NoReturn:
        raise ValueError(f"{self.where.rstrip('.: ')}: {cause}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        found = self.value.get(key)
        if found is None:
            return self.fail(f"{key!r} is missing") if default is None else default
        if type(found) is not kind:
            self.fail(f"{key!r} must be {kind.__name__}, not {type(found).__name__}")
        return found

    def word(self, key: str, known: Sequence[str]) -> str:
        word = self.get(key, str)
        if word not in known:
            self.fail(f"unknown {key} {word!r}. Choose from: {', '.join(known)}.")
        return word

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.get(key, list, [])
        if not all(isinstance(item, str) for item in items):
            self.fail(f"{key!r} must be a list of strings")
        return tuple(items)

    def text_by_key(self, key: str) -> dict[str, str]:
        inner = Fields(self.get(key, dict, {}), f"{self.where}{key}")
        return {name: inner.get(name, str) for name in inner.value}

    def listed(self, key: str, default: list[Any] | None = None) -> list["Fields"]:
        items = self.get(key, list, default)
        return [Fields(item, f"{self.where}{key}[{n}].") for n, item in enumerate(items)]

    def named(self, key: str, default: dict[str, Any] | None = None) -> dict[str, "Fields"]:
        items = self.get(key, dict, default).items()
        return {name: Fields(item, f"{self.where}{key}.{name}.") for name, item in items}
