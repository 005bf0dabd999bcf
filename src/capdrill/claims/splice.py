"""Changing single values in the text of a YAML file, and nothing else in it."""

import re
from pathlib import Path

from ruamel.yaml.nodes import MappingNode

from capdrill.claims.names import folded
from capdrill.claims.specs import TOP, pair_at
from capdrill.core.files.yamldoc import Doc, parse_yaml

_FLAG_PAIRS = (("false", "true"), ("no", "yes"), ("off", "on"))


class CannotSplice(Exception):
    """The value is written in a way that only a person should change."""


def find(root: Doc, section: str, key: str) -> Doc | None:
    child = pair_at(root, section, key)
    return child[1] if child else None


def with_value(text: str, path: Path, section: str, key: str, value: str | bool) -> str:
    """The text with `section.key` set. Quotes, comments and line endings stay as they are."""
    root = parse_yaml(text, path)
    parent = (root, root) if section == TOP else pair_at(root, TOP, section)
    if parent is None or not parent[1].is_mapping:
        raise CannotSplice(f"there is no {section} block")
    child = pair_at(root, section, key)
    changed = _replaced(text, child[1], value) if child else _added(text, *parent, key, value)
    before, after = _scalars(root), _scalars(parse_yaml(changed, path))
    # Through an anchor, one edit can reach values that were not observed.
    meant = tuple(filter(None, (section, key)))
    if [place for place in after if before.get(place) != after[place]] != [meant]:
        raise CannotSplice(f"{'.'.join(meant)} is shared through a YAML anchor")
    return changed


def _replaced(text: str, old: Doc, value: str | bool) -> str:
    word = "" if old.is_list or old.is_mapping else old.text().strip()
    # The node's span also holds its quotes, tag and anchor. The word itself comes last.
    start = text.rfind(word, old.node.start_mark.index, old.node.end_mark.index) if word else -1
    if start < 0:
        raise CannotSplice(f"the value on line {old.line} is not one plain word")
    return text[:start] + _spelt_like(word, value) + text[start + len(word) :]


def _spelt_like(old: str, value: str | bool) -> str:
    if isinstance(value, str):
        return value
    new = next((pair for pair in _FLAG_PAIRS if old.lower() in pair), _FLAG_PAIRS[0])[value]
    return new.upper() if old.isupper() else new.capitalize() if old.istitle() else new


def _added(text: str, heading: Doc, mapping: Doc, key: str, value: str | bool) -> str:
    entry = f"{key}: {_spelt_like('', value)}"
    first = mapping.node.value[0][0].start_mark if mapping.node.value else None
    if first is None or first.index < heading.node.end_mark.index:
        raise CannotSplice(f"there is no place of its own for {key}")
    if isinstance(mapping.node, MappingNode) and mapping.node.flow_style:
        return f"{text[: first.index]}{entry}, {text[first.index :]}"
    # Straight under the heading, so that each comment stays above its own key.
    ending = re.compile(r"\r\n?|\n").search(text, heading.node.end_mark.index)
    assert ending, "a block mapping starts on a later line than its heading"
    return f"{text[: ending.end()]}{' ' * first.column}{entry}{ending[0]}{text[ending.end() :]}"


def _scalars(doc: Doc, place: tuple[str | int, ...] = ()) -> dict[tuple[str | int, ...], str]:
    children: list[tuple[str | int, Doc]]
    if doc.is_mapping:
        children = [(folded(key), child) for key, child in doc.entries().items()]
    elif doc.is_list:
        children = list(enumerate(doc.items()))
    else:
        return {place: doc.text()}
    return {
        inner: text
        for step, child in children
        for inner, text in _scalars(child, (*place, step)).items()
    }
