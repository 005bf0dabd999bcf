"""JSON with checked fields. Every fault is a ValueError that says where it is."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import MISSING, fields
from datetime import date
from functools import cache
from typing import Annotated, Any, NamedTuple, NoReturn, TypeVar, get_args, get_origin

T = TypeVar("T")


class Stored(NamedTuple):
    """How a field of a dataclass is stored. It annotates those whose type does not say it all."""

    description: str = ""
    # The method of `Fields` that reads it.
    kind: str = ""
    required: bool = False
    words: tuple[str, ...] = ()
    # What a file means by leaving it out.
    default: object = None


_KINDS: dict[object, str] = {
    str: "text",
    str | None: "text",
    bool: "flag",
    bool | None: "flag",
    tuple[str, ...]: "texts",
    Mapping[str, str]: "text_by_key",
    dict[str, dict[str, bool]]: "starts",
}


@cache
def keys_of(record: type) -> dict[str, Stored]:
    """The plain fields of a dataclass. Those that hold records or any value are its reader's."""
    keys = {}
    for field in fields(record):
        annotated = get_origin(field.type) is Annotated
        hint, key = get_args(field.type) if annotated else (field.type, Stored())
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if kind := key.kind or _KINDS.get(hint):
            required = key.required or default is MISSING
            default = None if required else key.default or default
            keys[field.name] = key._replace(kind=kind, required=required, default=default)
    return keys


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

    def plain(self, record: type) -> dict[str, Any]:
        """The plain fields of a dataclass, each checked."""
        found = {}
        for name, key in keys_of(record).items():
            if self.value.get(name) is None and not key.required:
                found[name] = key.default
                continue
            found[name] = getattr(self, key.kind)(name)
            if key.words and found[name] not in key.words:
                self.fail(f"unknown {name} {found[name]!r}. Choose from: {', '.join(key.words)}.")
        return found

    def text(self, key: str) -> str:
        return self.get(key, str)

    def flag(self, key: str) -> bool:
        return self.get(key, bool)

    def day(self, key: str) -> str:
        text = self.text(key)
        try:
            return date.fromisoformat(text).isoformat()
        except ValueError:
            self.fail(f"{key!r} must be a date like 2026-12-25, not {text!r}")

    def starts(self, key: str) -> dict[str, dict[str, bool]]:
        modes = self.named(key).items()
        return {mode: {name: flags.flag(name) for name in flags.value} for mode, flags in modes}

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
