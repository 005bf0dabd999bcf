"""The matrix in a terminal.

Eight columns and a long label do not fit one line of 100, so each target has a line of its own
above its cells, and a list is written downwards.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from capdrill.matrix.matrix import FEW_ROWS, Matrix
from capdrill.reports import wording
from capdrill.reports.disagreements import Disagreement, disagreements
from capdrill.reports.escape import flat
from capdrill.reports.terminal import WIDTH, fit, section, side_by_side, wrap
from capdrill.truth.records import Cell, TargetResult, Verdict
from capdrill.truth.table import HEADLINE, ROWS

TARGETS_PER_HEADER = 8
MARKS = {Verdict.OVERCLAIMED: "[over]", Verdict.UNDERCLAIMED: "[under]"}


def matrix_lines(matrix: Matrix, show: Sequence[str], *, every_row: bool = False) -> Iterator[str]:
    """`show` is the command that prints this matrix."""
    rows = wording.rows_of(matrix.targets)
    columns = [row for row in rows if row in HEADLINE]
    others = [row for row in rows if row not in HEADLINE]
    every_row = every_row or not columns or len(rows) <= FEW_ROWS
    # Whoever brought a row of their own wants to see it.
    shown = others if every_row else [row for row in others if row not in ROWS]

    yield from _table(matrix.targets, columns, shown)
    yield from _legend(matrix.targets, columns, rows)
    if not every_row:
        more = len(others) - len(shown)
        yield f"{more} more rows: {shlex.join([*show, '--all'])}"
    yield from section("Contradicted claims", _contradictions(matrix))
    yield from disagreement_lines(disagreements(matrix.targets))
    yield from section("Unknown cells", _gaps(matrix))
    yield from section("Notes", _notes(matrix))
    yield from licence_lines(matrix.targets)
    yield ""
    yield from wrap(wording.summary(matrix))
    yield from wrap(wording.provenance(matrix))


def table_lines(matrix: Matrix) -> Iterator[str]:
    """Only the table of the headline rows, with which `matrix_lines` of a full run begins."""
    if columns := [row for row in wording.rows_of(matrix.targets) if row in HEADLINE]:
        yield from _table(matrix.targets, columns, [])
        yield from _legend(matrix.targets, columns, columns)


def heading(name: str, target: TargetResult) -> list[str]:
    title, engine = wording.title(name, target), target.engine and f"engine: {target.engine}"
    line = f"{flat(title)}   {flat(engine or '')}".rstrip()
    return [line] if len(line) <= WIDTH else wrap(title) + (wrap(engine, "  ") if engine else [])


def licence_lines(targets: Sequence[TargetResult]) -> Iterator[str]:
    """Once for an agent, however many of its surfaces and versions there are."""
    said = dict.fromkeys((target.id, wording.licensing(target)) for target in targets)
    lines = (line for agent, text in said if text for line in wrap(text, f"  {flat(agent)}  "))
    yield from section("Licences and terms", lines)


def disagreement_lines(found: Iterable[Disagreement]) -> Iterator[str]:
    def lines(each: Disagreement) -> Iterator[str]:
        yield from wrap(f"{each.agent} {each.row}", "  ")
        values = each.by_value()
        widths = fit([max(len(flat(value)) for value in values), WIDTH], WIDTH - 4)
        for value, where in values.items():
            yield from (f"    {line}" for line in side_by_side([[value], [where]], widths))

    yield from section("Where surfaces disagree", (line for each in found for line in lines(each)))


def _table(targets: Sequence[TargetResult], columns: list[str], others: list[str]) -> Iterator[str]:
    stacks = [[_stack(target.cells.get(row)) for row in columns] for target in targets]
    header = [[row] for row in columns]
    widths = fit(
        [
            max(len(flat(line)) for stack in column for line in stack)
            for column in zip(header, *stacks, strict=True)
        ]
    )
    for n, (name, target) in enumerate(wording.named(targets)):
        if columns and n % TARGETS_PER_HEADER == 0:
            yield from side_by_side(header, widths)
            yield "=" * WIDTH
        yield from heading(name, target)
        yield from side_by_side(stacks[n], widths)
        yield from _other_rows(target, others)
        yield "-" * WIDTH


def _stack(cell: Cell | None) -> list[str]:
    if cell is None:
        return ["-"]
    return [*wording.value_parts(cell), *_mark(cell)]


def _mark(cell: Cell) -> list[str]:
    verdict = wording.contradiction_of(cell)
    return [MARKS[verdict]] if verdict else []


def _other_rows(target: TargetResult, rows: list[str]) -> Iterator[str]:
    name_width = max(map(len, rows), default=0)
    pairs = [
        [[row], [" ".join([wording.value_text(cell), *_mark(cell)])]]
        for row in rows
        if (cell := target.cells.get(row))
    ]
    half = (len(pairs) + 1) // 2
    widths = [name_width, WIDTH // 2 - name_width - 4] * 2
    for left, right in zip_longest(pairs[:half], pairs[half:], fillvalue=[[""], [""]]):
        yield from (f"  {line}" for line in side_by_side(left + right, widths))


def _legend(targets: Sequence[TargetResult], columns: list[str], rows: list[str]) -> Iterator[str]:
    if "auto_run" in columns:
        yield wording.GRID_LEGEND
    if any(row not in target.cells for target in targets for row in columns):
        yield "-: the row does not apply to this target, or was not drilled."
    if any(_mark(target.cells[row]) for target in targets for row in rows if row in target.cells):
        yield "[over]: relying on a claim would hurt. [under]: it can do more than is claimed."


def _contradictions(matrix: Matrix) -> Iterator[str]:
    for each in wording.contradictions(matrix):
        yield from wrap(f"{each.target} {each.row}", f"  {each.claim.verdict:<14}")
        yield from wrap(wording.claim_text(each.claim), "    claim       ")
        yield from wrap(wording.value_text(each.cell), "    observed    ")


def _gaps(matrix: Matrix) -> Iterator[str]:
    for gap in wording.gaps(matrix):
        yield from wrap(f"{gap.target}: {', '.join(gap.rows)}", "  ")
        yield from wrap(gap.reason, "    ")


def _notes(matrix: Matrix) -> Iterator[str]:
    for name, target in wording.named(matrix.targets):
        for note in wording.notes(target):
            yield from wrap(f"{name}: {note}", "  - ")
