"""What a gateway loses, repairs and changes, in words and as JSON."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.matrix.through import ThroughCell, ThroughPair, ThroughVerdict, exit_of
from capdrill.reports import phrases
from capdrill.reports.summary import Summary, SummaryEntry
from capdrill.truth.records import TargetResult

_TITLES = {
    ThroughVerdict.LOST: "What the gateway loses",
    ThroughVerdict.REPAIRED: "What it repairs",
    ThroughVerdict.CHANGED: "What it changes, for no better or worse",
    ThroughVerdict.UNKNOWN: "What could not be told",
}


def through_summary(
    pairs: Sequence[ThroughPair], folder: Path, program: Sequence[str] = ("capdrill",)
) -> Summary:
    """The comparison in words. `folder` holds the matrix, and `program` starts capdrill."""
    explain = [*program, "explain", phrases.as_argument(folder)]
    sections = [
        (title, list(_entries(pairs, verdict, explain))) for verdict, title in _TITLES.items()
    ]
    return Summary(_headline(pairs), sections)


def _headline(pairs: Sequence[ThroughPair]) -> str:
    count = Counter(cell.verdict for pair in pairs for cell in pair.cells.values())
    tally = [f"{count[it]} {it.replace('_', ' ')}" for it in ThroughVerdict if count[it]]
    gateways = dict.fromkeys(it.through.through.label for it in pairs if it.through.through)
    lead = {Exit.BROKEN: "LOSSES", Exit.UNKNOWN: "COULD NOT TELL all", Exit.OK: "Nothing is lost"}
    return (
        f"{lead[exit_of(pairs)]} through {', '.join(gateways)}. "
        f"Rows of {phrases.counted(len(pairs), 'target')}: {', '.join(tally) or 'none'}."
    )


def _entries(
    pairs: Sequence[ThroughPair], verdict: ThroughVerdict, explain: Sequence[str]
) -> Iterator[SummaryEntry]:
    has_platforms = len({pair.through.platform for pair in pairs}) > 1
    for pair in pairs:
        name = phrases.title(pair.through.label, pair.through)
        platform = ["--platform", pair.through.platform] if has_platforms else []
        name = f"{name} ({pair.through.platform})" if has_platforms else name
        # A gateway that does not start, or does not resume, would say so once for each row.
        rows_by_reason = defaultdict(list)
        for cell in pair.having(verdict):
            if verdict is ThroughVerdict.UNKNOWN or cell.row in pair.through.not_applicable:
                rows_by_reason[cell.reason].append(cell.row)
                continue
            agent, *gateway = pair.through.label_words
            command = shlex.join([*explain, agent, cell.row, *gateway, *platform])
            commands = [("explain", command)] if verdict is ThroughVerdict.LOST else []
            details = [("meaning", cell.reason), *sides_of(pair, cell.row).items()]
            yield SummaryEntry(verdict, f"{name}: {cell.row}", details, commands)
        for reason, rows in rows_by_reason.items():
            yield SummaryEntry(verdict, f"{name}: {', '.join(rows)}", [("reason", reason)])


def sides_of(pair: ThroughPair, row: str) -> dict[str, str]:
    return {"directly": _side(pair.direct, row), "through": _side(pair.through, row)}


def _side(result: TargetResult, row: str) -> str:
    if row in result.cells:
        return phrases.value_text(result.cells[row])
    if row in result.not_offered:
        return "not offered"
    return "does not apply" if row in result.not_applicable else "not drilled"


def through_json(pairs: Sequence[ThroughPair]) -> dict[str, Json]:
    return {"cells": [verdict_json(pair, cell) for pair in pairs for cell in pair.cells.values()]}


def verdict_json(pair: ThroughPair, cell: ThroughCell) -> dict[str, Json]:
    return {"agent": pair.through.id} | vars(cell)
