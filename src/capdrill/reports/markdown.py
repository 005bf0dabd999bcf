"""The matrix as Markdown, for a pull request or a CI summary."""

from collections.abc import Iterable, Iterator, Sequence

from capdrill.matrix.history import Entry, Lineage, Runs
from capdrill.matrix.matrix import Matrix
from capdrill.reports import wording
from capdrill.reports.disagreements import disagreements
from capdrill.reports.escape import markdown_code as code
from capdrill.reports.escape import markdown_table as table
from capdrill.reports.escape import markdown_text as text
from capdrill.truth.records import Cell, TargetResult, Verdict


def matrix_markdown(runs: Runs) -> str:
    matrix = runs.matrix
    blocks = [
        "# Capability matrix",
        text(f"{wording.summary(matrix)} {wording.provenance(matrix)}"),
        *_section("Contradicted claims", _contradictions(matrix)),
        *_section("Unknown cells", _gaps(matrix)),
        *(
            block
            for title, rows in wording.row_groups(wording.rows_of(matrix.targets)).items()
            for block in _section(title, _values(matrix, rows))
        ),
        *_section("Where surfaces disagree", _disagreements(matrix)),
        *_section("History", (block for each in runs.lineages for block in _history(each))),
        *_section("Targets", _targets(matrix)),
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


def _value(cell: Cell | None) -> str:
    if cell is None:
        return "-"
    verdict = wording.contradiction_of(cell)
    return text(wording.value_text(cell)) + (f" ({_verdict(verdict)})" if verdict else "")


def _contradictions(matrix: Matrix) -> Iterator[str]:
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
            for each in wording.contradictions(matrix)
        ),
    )


def _disagreements(matrix: Matrix) -> Iterator[str]:
    yield _table(
        ["Agent", "Row", "Value", "Surfaces, with their engines"],
        (
            [code(each.agent), code(each.row), text(value), text(where)]
            for each in disagreements(matrix.targets)
            for value, where in each.by_value().items()
        ),
    )


def _gaps(matrix: Matrix) -> Iterator[str]:
    yield _table(
        ["Target", "Rows", "Reason"],
        (
            [code(gap.target), ", ".join(map(code, gap.rows)), text(gap.reason)]
            for gap in wording.gaps(matrix)
        ),
    )


def _values(matrix: Matrix, rows: Sequence[str]) -> Iterator[str]:
    named = wording.named(matrix.targets)
    yield _table(
        ["Target", *map(code, rows)],
        (
            [_name(name, target), *(_value(target.cells.get(row)) for row in rows)]
            for name, target in named
            if any(row in target.cells for row in rows)
        ),
    )
    if "auto_run" in rows:
        yield wording.GRID_LEGEND
    for row in rows:
        for name, target in named:
            yield from _grid(name, target, row)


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


def _history(lineage: Lineage) -> Iterator[str]:
    yield f"### {text(wording.agent_title(lineage.versions[-1]))}"
    versions = [f"{code(each.version)} {each.observed_on}" for each in lineage.versions]
    changes = _table(
        ["Row", *versions],
        ([code(row), *map(_entry, entries)] for row, entries in lineage.changes.items()),
    )
    yield changes or f"No value changed: {', '.join(versions)}."


def _entry(entry: Entry) -> str:
    return f"{_value(entry.cell)}{' **changed**' * entry.changed} {text(entry.remark)}".rstrip()


def _targets(matrix: Matrix) -> Iterator[str]:
    yield _table(
        ["Target", "Engine", "Licence", "Terms", "Notes"],
        (
            [
                _name(name, target),
                *(text(each or "") for each in (target.engine, target.licence, target.terms)),
                text("; ".join(target.notes)),
            ]
            for name, target in wording.named(matrix.targets)
        ),
    )
