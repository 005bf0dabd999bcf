"""A policy to review, with a suggestion for each name that a gate could not place.

Suggestions go by likeness, so they count only once the user passes the file with --policy. One that
would drop a claim is only a comment.
"""

import io
import json
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from capdrill.claims.cells import rows_of, tick
from capdrill.claims.claim import NONE, Column, UnreadClaim
from capdrill.claims.names import Naming, column_key, surface_called
from capdrill.claims.wording import words_of
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.untrusted import one_line, printable
from capdrill.matrix.gate.findings import ClaimOutcome
from capdrill.matrix.gate.policy import FORMAT_VERSION, Policy
from capdrill.targets.shipped import surfaces_of
from capdrill.truth.rows import Row

_ORDER = ("agents", "columns", "cells")
_VAGUE = {"session", "prompt", "output", "model", "second", "auto", "initial"}
_HEAD = """\
# Each line with a comment is a guess. Keep it only if it is true, and then pass this file
# with --policy. A column must ask what its row asks.
"""
_NO_ROW = "# No row is like these columns. To judge one, map it under `columns`:\n"
_NO_AGENT = "# No agent is like these. Map each under `agents`, to `none` if it is no agent:\n"


class Suggestion(NamedTuple):
    # The keys of the policy that lead to it.
    keys: tuple[str, ...]
    # None: there is nothing to suggest.
    meaning: str | Column | None
    comment: str = ""


def draft_policy(outcomes: Sequence[ClaimOutcome], policy: Policy) -> str:
    """The user's own policy, if there is one, with the suggestions added."""
    yaml, found = YAML(), dict[tuple[str, ...], Suggestion]()
    yaml.width, yaml.preserve_quotes = 4096, True
    for outcome in outcomes:
        for each in _suggestions(outcome, policy.naming):
            found.setdefault(each.keys, each)
    root = yaml.load(read_text(policy.path)) if policy.path else CommentedMap()
    if not policy.path:
        root["format_version"] = FORMAT_VERSION
    for each in sorted(found.values(), key=lambda each: _ORDER.index(each.keys[0])):
        if each.meaning is not None:
            _add(root, each)
    yaml.dump(root, text := io.StringIO())
    rest = ""
    for key, title in (("agents", _NO_AGENT), ("columns", _NO_ROW)):
        left = [it.keys[1] for it in found.values() if it.keys[0] == key and it.meaning is None]
        rest += "\n" + title + "".join(f"#   {json.dumps(name)}\n" for name in left) if left else ""
    return _HEAD + text.getvalue() + rest


def _add(root: CommentedMap, suggestion: Suggestion) -> None:
    *outer, name = (
        it if it.isprintable() else DoubleQuotedScalarString(it) for it in suggestion.keys
    )
    for key in outer:
        root.fa.set_block_style()
        if not isinstance(root.get(key), CommentedMap):
            root[key] = CommentedMap()
        root = root[key]
    root.fa.set_block_style()
    meaning = suggestion.meaning
    if isinstance(meaning, Column) and meaning.way:
        root[name] = CommentedMap(vars(meaning))
        root[name].fa.set_flow_style()
    else:
        root[name] = meaning.row if isinstance(meaning, Column) else meaning
    is_repeated = len(outer) > 1 and len(root) > 1
    comment = "the same" if is_repeated else printable(one_line(suggestion.comment, 300))
    root.yaml_add_eol_comment(comment, name, column=0)


def _suggestions(outcome: ClaimOutcome, naming: Naming) -> Iterator[Suggestion]:
    claim = outcome.claim
    for key, name, meaning in outcome.remedies:
        if key == "agents":
            agent = _agent_like(name, naming) or (None if meaning == NONE else str(meaning))
            surfaces = ", ".join(surfaces_of(str(agent).partition("/")[0]))
            yield Suggestion((key, name), agent, f"Its surfaces: {surfaces or 'your own'}")
        elif key == "cells" and isinstance(claim, UnreadClaim):
            row = naming.rows[claim.rows[0]]
            yield Suggestion((key, claim.column, name), *_value_like(name, row))
    is_untitled = isinstance(claim, UnreadClaim) and not (
        claim.beside or naming.column(claim.column)
    )
    if is_untitled and column_key(outcome.column) not in naming.columns:
        if column := _column_like(outcome.column, naming):
            row = naming.rows[column.row]
            asks = f"{row.question} {row.sentence(column.way) if column.way else ''}"
            others = [it for it in rows_of(outcome.column, naming) if it != column.row]
            comment = f"{asks.strip()} Or else {', '.join(others)}" if others else asks
            yield Suggestion(("columns", outcome.column), column, comment)
        else:
            yield Suggestion(("columns", outcome.column), None)


def _agent_like(name: str, naming: Naming) -> str | None:
    """The agent that its first words name, and the surface that the others name."""
    words = words_of(name)
    for at in range(len(words), 0, -1):
        head = " ".join(words[:at])
        if found := naming.agents_called(head) or naming.agents_called(head.rstrip("0123456789")):
            agent = found[0].name
            try:
                surface = surface_called(" ".join(words[at:]), agent, naming.surfaces)
            except InputError:
                return agent
            return f"{agent}/{surface}" if surface in surfaces_of(agent) else agent
    return None


def _column_like(title: str, naming: Naming) -> Column | None:
    """One that it resembles, or has among its words, or else a row whose name begins with one."""
    words = words_of(title)
    runs = (
        " ".join(words[at : at + length])
        for length in range(min(len(words), 5), 0, -1)
        for at in range(len(words) - length + 1)
    )
    keys = set(map(column_key, words))
    sharing = (Column(row) for row in naming.rows if column_key(words_of(row)[0]) in keys - _VAGUE)
    found = (*naming.mistaken_for(title), *map(naming.column, runs), *sharing)
    return next(filter(None, found), None)


def _value_like(text: str, row: Row) -> tuple[str, str]:
    close = get_close_matches(text.lower(), row.words, n=1)
    is_no = tick(text.replace("-", ",").replace("_", ",")) is False or text.lower() == NONE
    choices = ", ".join(["yes", "no", *row.words])
    guess = "no" if is_no else next(iter(close), "yes")
    return guess, f"{row.question} One of {choices}, or - for no claim"
