"""JSON, YAML and TOML as one kind of tree, whose values are text and know their lines."""

import json
import re
import tomllib
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from capdrill.core.errors import InputError
from capdrill.core.files.text import parse_json
from capdrill.core.files.yamldoc import Doc, parse_yaml_stream
from capdrill.core.jsondata import Json
from capdrill.core.limits import NESTING

# The keys and list positions that lead to a value.
Trail: TypeAlias = tuple[str | int, ...]

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:\n]')


class Located(NamedTuple):
    # A null is the empty text.
    value: "str | list[Located] | dict[str, Located]"
    line: int


def located_json(text: str, path: Path) -> list[Located]:
    value, lines = parse_json(text, path), json_lines(text)
    return [_located(value, (), 1, lines.get, path)]


def located_yaml(text: str, path: Path) -> list[Located]:
    """One for each document."""

    def located(doc: Doc, line: int) -> Located:
        if doc.is_mapping:
            return Located({key.text(): located(it, key.line) for key, it in doc.pairs()}, line)
        if doc.is_list:
            return Located([located(item, item.line) for item in doc.items()], line)
        return Located(doc.text(), line)

    return [located(doc, doc.line) for doc in parse_yaml_stream(text, path)]


def located_toml(text: str, path: Path) -> list[Located]:
    try:
        value = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(
            f"{path}{f':{line[1]}' if line else ''}: not valid TOML: {error}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {NESTING} levels deep") from None
    lines = _toml_lines(text)

    def line_of(trail: Trail) -> int | None:
        """A key of an array's tables comes once for each of them, in the order of the file."""
        found = lines[tuple(step for step in trail if isinstance(step, str))]
        return found.popleft() if found and isinstance(trail[-1], str) else None

    return [_located(value, (), 1, line_of, path)]


def json_lines(text: str) -> dict[Trail, int]:
    """The line of each key. The json module does not keep it, and YAML refuses some valid JSON."""
    lines: dict[Trail, int] = {}
    trail: list[str | int] = []
    line, string = 1, ""
    for token in _JSON_TOKEN.findall(text):
        match token:
            case "\n":
                line += 1
            case "{" | "[":
                trail.append("" if token == "{" else 0)
            case "}" | "]":
                trail.pop()
            case ",":
                if isinstance(trail[-1], int):
                    trail[-1] += 1
            case ":":
                trail[-1] = json.loads(string)
                lines[tuple(trail)] = line
            case _:
                string = token
    return lines


def _toml_lines(text: str) -> dict[Trail, deque[int]]:
    """tomllib keeps no lines either, so it is given one statement at a time."""
    lines: dict[Trail, deque[int]] = defaultdict(deque)
    table: Trail = ()
    statement, first = "", 1
    for number, line in enumerate(text.split("\n"), 1):
        statement += f"{line}\n"
        try:
            said = tomllib.loads(statement)
        except tomllib.TOMLDecodeError:  # it goes on
            continue
        is_header = statement.lstrip().startswith("[")
        trail = () if is_header else table
        while isinstance(said, dict) and len(said) == 1:
            [(key, said)] = said.items()
            trail = (*trail, key)
        if trail != table or is_header:
            lines[trail].append(first)
        table, statement, first = trail if is_header else table, "", number + 1
    return lines


def _located(
    value: Json, trail: Trail, line: int, line_of: Callable[[Trail], int | None], path: Path
) -> Located:
    """A value whose own line is not known has that of the one around it."""
    if len(trail) > NESTING:
        raise InputError(f"{path}:{line}: nested more than {NESTING} levels deep")
    line = line_of(trail) or line

    def inner(step: str | int) -> Located:
        return _located(value[step], (*trail, step), line, line_of, path)

    if isinstance(value, dict):
        return Located({key: inner(key) for key in value}, line)
    if isinstance(value, list):
        return Located([inner(at) for at in range(len(value))], line)
    text = json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
    return Located(text, line)
