"""YAML read as written: every scalar stays text until asked for, and knows its line.

That is what keeps `version: 1.10` from becoming 1.1, and lets each error name its place.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.text import read_text
from capdrill.core.files.time_limit import time_limit
from capdrill.core.jsondata import Json
from capdrill.core.limits import MIB, NESTING, VALUES, YAML_CHARACTERS

FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

# Version ranges, npm scopes and the like start with characters that YAML keeps for itself.
_NEEDS_QUOTES = re.compile(r"[:-] +(?:>=?\s*\d|\*\s*$|[@`%])|\[.*\$\{")
_DASHES = ("\N{EN DASH}", "\N{EM DASH}")


@dataclass(frozen=True)
class Doc:
    """One node of a YAML file."""

    path: Path
    node: Node

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, SequenceNode)

    @property
    def is_empty(self) -> bool:
        return str(self.node.tag).endswith(":null")

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.path}:{self.line}: {cause}")

    def text(self) -> str:
        if not isinstance(self.node, ScalarNode):
            self.fail("expected text, found a list or a mapping")
        return "" if self.is_empty else str(self.node.value)

    def flag(self) -> bool:
        word = self.text().strip().lower()
        if word not in FLAGS:
            self.fail(f"expected true or false, found {self.text()!r}")
        return FLAGS[word]

    def number(self) -> int:
        if not re.fullmatch(r"\d{1,18}", self.text().strip()):
            self.fail(f"expected a whole number, found {self.text()!r}")
        return int(self.text())

    def word(self, known: Collection[str], what: str) -> str:
        """One of the known words, in any letter case."""
        written = self.text().strip()
        for word in known:
            if _folded(word) == _folded(written):
                return word
        self.fail(f"unknown {what} {written!r}. {suggestion(written, known)}")

    def items(self) -> list["Doc"]:
        """A list's items. One value stands for a list of one."""
        if self.is_list:
            return [Doc(self.path, item) for item in self.node.value]
        return [] if self.is_empty else [self]

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def pairs(self) -> list[tuple["Doc", "Doc"]]:
        """A mapping's keys and values, with `<<` merged in."""
        if self.is_empty:
            return []
        if not self.is_mapping:
            self.fail("expected a mapping of `key: value` lines")
        merged: dict[str, tuple[Doc, Doc]] = {}
        own: dict[str, tuple[Doc, Doc]] = {}
        for key_node, value_node in self.node.value:
            key, value = Doc(self.path, key_node), Doc(self.path, value_node)
            if str(key_node.tag).endswith(":merge"):
                for base in value.items():
                    merged = {pair[0].text(): pair for pair in base.pairs()} | merged
            elif key.text() in own:
                key.fail(f"{key.text()!r} is given twice")
            else:
                own[key.text()] = key, value
        return list((merged | own).values())

    def entries(self) -> dict[str, "Doc"]:
        """A mapping whose keys are the writer's own names."""
        return {key.text(): value for key, value in self.pairs()}

    def fields(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, "Doc"]:
        """A mapping with fixed keys, in any letter case. `x-` keys are free, to hold anchors."""
        fields: dict[str, Doc] = {}
        seen: set[str] = set()
        for key, value in self.pairs():
            if key.text().lower().startswith("x-"):
                continue
            name = key.word(known, "key")
            if name in seen:
                key.fail(f"{name!r} is given twice")
            seen.add(name)
            if not value.is_empty and value.node.value not in _DASHES:
                fields[name] = value
        for name in required:
            if name not in fields:
                self.fail(f"{name!r} is missing")
        return fields

    def check_format(self, newest: int) -> None:
        """Before the keys are read, since a newer format has unknown ones."""
        for key, value in self.pairs():
            if (
                _folded(key.text().strip()) == "format_version"
                and not 1 <= value.number() <= newest
            ):
                cause = f"format {value.text()} is newer than this capdrill reads; upgrade capdrill"
                value.fail(cause if value.number() else "there is no format 0")

    def data(self) -> Json:
        """Plain JSON values, for content that capdrill only passes on."""
        if self.is_mapping:
            return {key: value.data() for key, value in self.entries().items()}
        if self.is_list:
            return [item.data() for item in self.items()]
        tag = str(self.node.tag).rpartition(":")[2]
        if tag not in ("int", "float", "bool", "null"):
            return self.text()
        try:
            value = YAML(typ="safe", pure=True).load(self.node.value)
            json.dumps(value)  # Python reads a hexadecimal number that is too long to write
        except (YAMLError, ValueError, TypeError):
            self.fail(f"{self.text()[:20]!r} cannot be read as a number. Put the value in quotes.")
        return value


def read_yaml(path: Path) -> Doc:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: Path) -> Doc:
    first, *others = parse_yaml_stream(text, path)
    if others:
        others[0].fail("a second YAML document starts here, and the file can have only one")
    return first


def parse_yaml_stream(text: str, path: Path) -> list[Doc]:
    if len(text) > YAML_CHARACTERS:
        raise InputError(f"{path}: larger than {YAML_CHARACTERS // MIB} MiB")
    try:
        with time_limit(path):
            docs = [Doc(path, node) for node in YAML(typ="safe", pure=True).compose_all(text)]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        written = "".join(text.split("\n")[line - 1 : line])[:1000]
        hint = ". Put the value in quotes." if _NEEDS_QUOTES.search(written) else ""
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from None
    except YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except (AssertionError, ValueError, OverflowError):  # a bad %YAML line or \U escape
        raise InputError(f"{path}: not valid YAML: a bad directive or escape") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {NESTING} levels deep") from None
    if not docs:
        raise InputError(f"{path}: the file is empty")
    for doc in docs:
        _check_size(doc)
    return docs


def _check_size(root: Doc) -> None:
    """Anchors can make a small file endless, so count nodes as a reader would meet them."""
    stack = [(root.node, 1)]
    for _ in range(VALUES):
        if not stack:
            return
        node, depth = stack.pop()
        if depth > NESTING:
            Doc(root.path, node).fail(f"nested more than {NESTING} levels deep")
        if isinstance(node, MappingNode):
            stack.extend((child, depth + 1) for pair in node.value for child in pair)
        elif isinstance(node, SequenceNode):
            stack.extend((child, depth + 1) for child in node.value)
    root.fail(f"more than {VALUES} values")


def _folded(word: str) -> str:
    return word.lower().replace("-", "_").replace(" ", "_")
