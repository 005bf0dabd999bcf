"""The matrix as Markdown, for a pull request or a CI summary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from capdrill.matrix.runs import Runs
from capdrill.matrix.through import ThroughVerdict
from capdrill.reports import phrases
from capdrill.reports.escape import markdown_code as code
from capdrill.reports.escape import markdown_table as table
from capdrill.reports.escape import markdown_text as text
from capdrill.reports.findings import (
    HAZARD_MEANING,
    HAZARD_SIGN,
    FindingList,
    hazards_beside,
    is_hazard,
)
from capdrill.reports.history import UNSEEN
from capdrill.reports.overview import NEWEST, RANKS, AgentLine, Overview, ToldChange, unchanged
from capdrill.truth.records import TargetResult, Verdict


def matrix_markdown(runs: Runs) -> str:
    overview = Overview(runs)
    lists = overview.finding_lists
    sections = [
        *((each.title, _findings(each)) for each in lists if not each.compares),
        ("Hazards", _hazards(overview)),
        *((title, _values(overview, rows)) for title, rows in overview.groups.items()),
        *((each.title, _findings(each)) for each in lists if each.compares),
        ("History", _histories(overview)),
        ("Targets", _targets(overview)),
    ]
    totals = overview.totals.sentence(runs.shard)
    blocks = ["# Capability matrix", text(f"{totals} {overview.provenance}")]
    for title, parts in sections:
        if body := list(filter(None, parts)):
            blocks += [f"## {title}", *body]
    return "\n\n".join(blocks) + "\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    return "\n".join(table(header, body)) if body else ""


def _verdict(verdict: Verdict | ThroughVerdict) -> str:
    is_fault = verdict in (Verdict.OVERCLAIMED, ThroughVerdict.LOST)
    return f"**{verdict}**" if is_fault else f"*{verdict}*"


def _name(name: str, target: TargetResult) -> str:
    return " ".join([code(name), *(f"**({text(each)})**" for each in phrases.caveats(target))])


def _value(result: TargetResult, row: str) -> str:
    if not (cell := result.cells.get(row)):
        return "not offered" if row in result.not_offered else "-"
    sign = f"{HAZARD_SIGN} " if is_hazard(result, row) else ""
    verdict = phrases.contradiction_of(cell)
    value = sign + text(phrases.value_text(cell)) + (f" ({_verdict(verdict)})" if verdict else "")
    return " ".join([value, *(f"{HAZARD_SIGN} {code(it)}" for it in hazards_beside(result, row))])


def _newest(overview: Overview, line: AgentLine, row: str) -> str:
    value = _value(line.history.sources.get(row, line.target), row)
    if (compared := overview.compared(line, row)) and compared.differs:
        value += f" ({_verdict(compared.verdict)})"
    return f"{value} *({text(older)})*" if (older := line.older(row)) else value


def _hazards(overview: Overview) -> Iterator[str]:
    found = defaultdict(list)
    for line, row in overview.hazards:
        source = line.sources[row]
        found[row, phrases.value_text(source.cells[row])].append(
            _name(line.name_of(source), source)
        )
    if found:
        yield f"{HAZARD_SIGN} marks a hazard. {HAZARD_MEANING}"
    yield _table(
        ["Row", "Value", "Targets"],
        ([code(row), text(value), ", ".join(names)] for (row, value), names in found.items()),
    )


def _findings(found: FindingList) -> Iterator[str]:
    rows = []
    for notice in found.notices:
        verdict = [_verdict(notice.verdict)] if notice.verdict else []
        about = [*verdict, code(notice.name), ", ".join(map(code, notice.rows))]
        rows += [[*about, *map(text, line)] for line in notice.lines]
    yield _table(["Verdict", *found.columns] if found.has_verdicts else found.columns, rows)


def _values(overview: Overview, rows: Sequence[str]) -> Iterator[str]:
    lines = overview.lines
    yield _table(
        ["Target", *map(code, rows)],
        (
            [_name(line.name, line.target), *(_newest(overview, line, row) for row in rows)]
            for line in lines
            if any(row in line.sources for row in rows)
        ),
    )
    if "auto_run" in rows:
        yield phrases.GRID_LEGEND
    for row in rows:
        for line in lines:
            if source := line.sources.get(row):
                yield from _grid(line.name_of(source), source, row)


def _grid(name: str, target: TargetResult, row: str) -> Iterator[str]:
    cell = target.cells.get(row)
    if cell and isinstance(grid := cell.value, dict) and grid:
        tries = target.rows[row].traits.tries
        yield "<details><summary>"
        yield f"Each {tries} in each mode of {code(name)}"
        yield "</summary>"
        yield _table(
            [tries.title(), *map(text, phrases.mode_titles(grid, target))],
            (
                [code(command), *("**ran**" if got == "ran" else got for got in outcomes)]
                for command, *outcomes in phrases.grid_rows(cell)
            ),
        )
        yield "</details>"


def _histories(overview: Overview) -> Iterator[str]:
    if overview.with_past:
        yield f"{NEWEST} {UNSEEN}"
    for line in overview.with_past:
        rows = line.past()
        yield f"### {text(line.title)}"
        yield text(". ".join([line.extent, *unchanged(rows)]) + ".")
        yield _table(
            ["Row", "When", "Before", "After", "Change", "Engine"],
            (_change(told) for each in rows for told in each.told),
        )
        for each in rows:
            if len(each.told) < len(each.shifts):
                yield f"{code(each.row)} changed {len(each.shifts)} times in all."


def _change(told: ToldChange) -> list[str]:
    shift = told.shift
    # Two grids can differ and still have the same tally.
    parts = told.steps if any(change.part for change in shift.changes) else []
    return [
        code(shift.row),
        text(told.when),
        _value(shift.old, shift.row),
        f"{_value(shift.new, shift.row)} **changed** {text(told.remark)}".rstrip(),
        "; ".join([f"**{RANKS[shift.rank]}**, {told.repetition}", *map(text, parts)]),
        text(told.engines),
    ]


def _targets(overview: Overview) -> Iterator[str]:
    yield _table(
        ["Target", "Engine", "Licence", "Terms", "Notes"],
        (
            [
                _name(line.name, target),
                *(text(each or "") for each in (target.engine, target.licence, target.terms)),
                text("; ".join(line.notes)),
            ]
            for line in overview.lines
            for target in [line.target]
        ),
    )
