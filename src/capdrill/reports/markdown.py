"""The matrix as Markdown, for a pull request or a CI summary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from capdrill.matrix.history import Runs
from capdrill.matrix.spans import Shift
from capdrill.reports import hazards, past, wording
from capdrill.reports.escape import markdown_code as code
from capdrill.reports.escape import markdown_table as table
from capdrill.reports.escape import markdown_text as text
from capdrill.reports.history_view import UNSEEN
from capdrill.reports.overview import Line, Overview
from capdrill.truth.records import TargetResult, Verdict


def matrix_markdown(runs: Runs) -> str:
    overview = Overview(runs)
    blocks = [
        "# Capability matrix",
        text(f"{wording.summary(runs.totals)} {overview.provenance}"),
        *_section("Contradicted claims", _contradictions(overview)),
        *_section("Unknown cells", _gaps(overview)),
        *_section("Hazards", _hazards(overview)),
        *(
            block
            for title, rows in wording.row_groups(overview.rows).items()
            for block in _section(title, _values(overview.lines, rows))
        ),
        *_section("Where surfaces disagree", _disagreements(overview)),
        *_section("History", _histories(overview)),
        *_section("Targets", _targets(overview)),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    body = list(filter(None, blocks))
    return [f"## {title}", *body] if body else []


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    return "\n".join(table(header, body)) if body else ""


def _verdict(verdict: Verdict) -> str:
    return f"**{verdict}**" if verdict is Verdict.OVERCLAIMED else f"*{verdict}*"


def _name(name: str, target: TargetResult) -> str:
    return " ".join([code(name), *(f"**({text(each)})**" for each in wording.caveats(target))])


def _value(result: TargetResult, row: str) -> str:
    if not (cell := result.cells.get(row)):
        return "-"
    sign = f"{hazards.SIGN} " * hazards.is_hazard(result, row)
    verdict = wording.contradiction_of(cell)
    return sign + text(wording.value_text(cell)) + (f" ({_verdict(verdict)})" if verdict else "")


def _newest(line: Line, row: str) -> str:
    value = _value(line.history.newest.get(row, line.target), row)
    return f"{value} *({text(older)})*" if (older := line.older(row)) else value


def _hazards(overview: Overview) -> Iterator[str]:
    found = defaultdict(list)
    for line, row in overview.hazards:
        source = line.sources[row]
        found[row, wording.value_text(source.cells[row])].append(
            _name(line.name_of(source), source)
        )
    if found:
        yield f"{hazards.SIGN} marks a hazard. {hazards.MEANING}"
    yield _table(
        ["Row", "Value", "Targets"],
        ([code(row), text(value), ", ".join(names)] for (row, value), names in found.items()),
    )


def _contradictions(overview: Overview) -> Iterator[str]:
    yield _table(
        ["Verdict", "Target", "Row", "Claim", "Observed"],
        (
            [
                _verdict(each.claim.verdict),
                code(each.target),
                code(each.row),
                text(wording.claim_text(each.claim)),
                text(wording.value_text(each.cell)),
            ]
            for _, each in overview.contradictions()
        ),
    )


def _disagreements(overview: Overview) -> Iterator[str]:
    yield _table(
        ["Agent", "Row", "Value", "Surfaces, with their engines"],
        (
            [code(each.agent), code(each.row), text(value), text(where)]
            for each in overview.disagreements
            for value, where in each.by_value().items()
        ),
    )


def _gaps(overview: Overview) -> Iterator[str]:
    yield _table(
        ["Target", "Rows", "Reason"],
        (
            [code(gap.target), ", ".join(map(code, gap.rows)), text(gap.reason)]
            for _, gap in overview.gaps()
        ),
    )


def _values(lines: Sequence[Line], rows: Sequence[str]) -> Iterator[str]:
    yield _table(
        ["Target", *map(code, rows)],
        (
            [_name(line.name, line.target), *(_newest(line, row) for row in rows)]
            for line in lines
            if any(row in line.sources for row in rows)
        ),
    )
    if "auto_run" in rows:
        yield wording.GRID_LEGEND
    for row in rows:
        for line in lines:
            if source := line.sources.get(row):
                yield from _grid(line.name_of(source), source, row)


def _grid(name: str, target: TargetResult, row: str) -> Iterator[str]:
    cell = target.cells.get(row)
    if cell and isinstance(grid := cell.value, dict) and grid:
        yield "<details><summary>"
        yield f"Each {wording.tried_in(row)} in each mode of {code(name)}"
        yield "</summary>"
        yield _table(
            [wording.tried_in(row).title(), *map(text, wording.mode_titles(grid, target))],
            (
                [code(command), *("**ran**" if got == "ran" else got for got in outcomes)]
                for command, *outcomes in wording.grid_rows(cell)
            ),
        )
        yield "</details>"


def _histories(overview: Overview) -> Iterator[str]:
    if overview.with_past:
        yield f"{past.NEWEST} {UNSEEN}"
    for line in overview.with_past:
        rows = past.rows_past(line.history)
        yield f"### {text(wording.agent_title(line.target))}"
        yield text(". ".join([past.extent(line.history), *past.unchanged(rows)]) + ".")
        yield _table(
            ["Row", "When", "Before", "After", "Change", "Engine"],
            (_change(shift) for each in rows for shift in each.told),
        )
        for each in rows:
            if len(each.told) < len(each.shifts):
                yield f"{code(each.row)} changed {len(each.shifts)} times in all."


def _change(shift: Shift) -> list[str]:
    # Two grids can differ and still have the same tally.
    parts = past.steps(shift) if any(change.part for change in shift.changes) else []
    return [
        code(shift.row),
        text(past.when(shift)),
        _value(shift.old, shift.row),
        f"{_value(shift.new, shift.row)} **changed** {text(past.remark(shift))}".rstrip(),
        "; ".join([f"**{past.RANKS[shift.rank]}**, {past.repetition(shift)}", *map(text, parts)]),
        text(past.engines(shift)),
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
