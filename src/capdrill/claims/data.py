"""Claims as data: agents mapped to columns mapped to values, anywhere in JSON, YAML or TOML.

The agents may also be a list of records that name them, or stand inside the columns. What is found
is read like any other table. A key inside a column is a part of its title, as in "mcp: stdio".
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from capdrill.claims import names
from capdrill.claims.cells import is_ticked, is_value
from capdrill.claims.claim import ClaimSheet
from capdrill.claims.layouts import AgentRecord, Entry, record_sheets
from capdrill.claims.names import Naming
from capdrill.core.files.located import Located

_KEY = re.compile(r"""([^\s"'{\[,:=][^\n"'{\[,:=]{0,60})["']?[ \t]*[:=\]]""")
# These keys hold the claims of a spec, or of a gateway's answer.
_OF_OTHER_READERS = ("capabilities", "features")


def may_be_data(text: str, naming: Naming) -> bool:
    """Spares a folder's other files from being parsed, and so from having to be valid."""
    keys = {part for key in _KEY.findall(text) for part in (key.lstrip("- "), *key.split("."))}
    return any(map(naming.is_named, keys))


def data_sheets(
    roots: Sequence[Located], path: Path, naming: Naming, is_shared: bool
) -> list[ClaimSheet]:
    """With `is_shared`, another reader has taken the specs or the providers that the file has."""
    # capdrill's own files, such as a policy or a matrix, name agents and rows too.
    theirs = [root for root in roots if "format_version" not in _entries(root)]
    records = [record for root in theirs for record in _records_in(root, naming, is_shared)]
    return record_sheets(records, path, naming)


def _records_in(node: Located, naming: Naming, is_shared: bool) -> Iterator[AgentRecord]:
    if is_shared and _is_taken(node):
        return
    members = _members(node)
    records = [_record(name, inner, naming, is_shared) for name, inner in members]
    if _is_table(records, naming):
        yield from records
    elif _is_table(turned := _turned(records), naming) and _has_agents(turned, naming):
        yield from turned
    else:
        for inner in node.value if isinstance(node.value, list) else _entries(node).values():
            yield from _records_in(inner, naming, is_shared)


def _members(node: Located) -> list[tuple[Entry, Located]]:
    """What may be agents: the keys of a mapping, or the records of a list by their names."""
    if isinstance(node.value, dict):
        inner = ((key, it) for key, it in node.value.items() if not isinstance(it.value, str))
        return [(Entry(key, it.line), it) for key, it in inner if not names.is_features(key)]
    members = []
    for item in node.value if isinstance(node.value, list) else ():
        plain = {key: it for key, it in _entries(item).items() if isinstance(it.value, str)}
        if (at := names.agent_title(list(plain))) is not None:
            name = list(plain.values())[at]
            members.append((Entry(str(name.value), name.line), item))
    return members


def _record(name: Entry, node: Located, naming: Naming, is_shared: bool) -> AgentRecord:
    if is_shared and _is_taken(node):
        cells = [(key, Entry(str(it.value), it.line)) for key, it in _entries(node).items()]
        return name, [(key, it) for key, it in cells if naming.column(key) and is_ticked(it.text)]
    return name, list(_cells((), node))


def _cells(titles: tuple[str, ...], node: Located) -> Iterator[tuple[str, Entry]]:
    title = ": ".join(titles)
    if isinstance(node.value, str):
        yield title, Entry(node.value, node.line)
    elif isinstance(node.value, list):
        texts = [it.value if isinstance(it.value, str) else "a mapping" for it in node.value]
        if titles:
            yield title, Entry(", ".join(texts) or "no", node.line)
        else:  # a list of what the agent can do
            lines = (item.line for item in node.value)
            yield from ((text, Entry("yes", line)) for text, line in zip(texts, lines, strict=True))
    for key, inner in _entries(node).items():
        is_group = names.is_features(key) and not isinstance(inner.value, str)
        if is_group or (titles and (names.is_status(key) or key.lower() == "enabled")):
            yield from _cells(titles, inner)
        elif not (titles and names.is_remark(key)):
            yield from _cells((*titles, key), inner)


def _turned(records: Sequence[AgentRecord]) -> list[AgentRecord]:
    by_agent: dict[str, AgentRecord] = {}
    for title, cells in records:
        for name, cell in cells:
            by_agent.setdefault(name, (Entry(name, cell.line), []))[1].append((title.text, cell))
    return list(by_agent.values())


def _is_table(records: Sequence[AgentRecord], naming: Naming) -> bool:
    """A known agent has a row or a tick. If all are strangers, each has a row, and one a value."""
    if _has_agents(records, naming):
        known = (cells for name, cells in records if naming.knows(name.text))
        return any(naming.column(t) or is_ticked(c.text) for cells in known for t, c in cells)
    said = [(title, cell.text) for _, cells in records for title, cell in cells if ":" not in title]
    has_value = any(is_ticked(it) or (naming.column(t) and is_value(it, naming)) for t, it in said)
    return has_value and all(any(naming.column(t) for t, _ in cells) for _, cells in records)


def _has_agents(records: Sequence[AgentRecord], naming: Naming) -> bool:
    return any(naming.knows(name.text) for name, _ in records)


def _is_taken(node: Located) -> bool:
    return any(names.resembles(key, _OF_OTHER_READERS) for key in _entries(node))


def _entries(node: Located) -> dict[str, Located]:
    return node.value if isinstance(node.value, dict) else {}
