"""How a run ends: the hazards that it found, and the commands to try next."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.matrix.matrix import Matrix
from capdrill.reports import wording
from capdrill.reports.entries import as_argument
from capdrill.reports.hazards import hazards_in, is_hazard
from capdrill.reports.terminal import section, wrap
from capdrill.truth.records import TargetResult


def hazard_lines(matrix: Matrix, left_out: bool = False) -> Iterator[str]:
    """`left_out` says that the run skipped rows which can show a hazard."""
    found = [
        line
        for name, target in wording.named(matrix.targets)
        for row in wording.rows_of([target])
        for sentence in hazards_in(target, row)
        for line in wrap(f"{wording.title(name, target)}: {sentence} ({row})", "  - ")
    ]
    judged = [
        cell.has_unknown
        for target in matrix.targets
        for row, cell in target.cells.items()
        if target.rows[row].hazards
    ]
    unknown, known = sum(judged), judged.count(False)
    if not found:
        cells = wording.counted(known, "cell")
        none = f"None was found in the {cells} that could show one."
        found = wrap(none if known else "This run observed no cell that could show one.", "  ")
    if unknown:
        cells = wording.counted(unknown, "unknown cell")
        found += wrap(f"There may be hazards in {cells}.", "  ")
    if left_out:
        found += wrap("There may be hazards in the rows that this run did not drill.", "  ")
    title = "Hazards: where an agent acts, or hides a failure, without its client knowing"
    yield from section(title, found)


def next_lines(matrix: Matrix, folder: Path, program: Sequence[str]) -> Iterator[str]:
    """A command is never wrapped, so that it can be copied."""
    place = as_argument(folder)
    if cell := _most_telling(matrix):
        first = "See the proof of one cell:", ["explain", place, *cell]
    else:
        first = "See every row:", ["show", place, "--all"]
    page = ["report", place, "--format", "html", "--out", f"{place}/report.html"]
    yield from ("", "Try next")
    for purpose, words in (first, ("Write a page with every cell and its proof:", page)):
        yield from (f"  {purpose}", f"    {shlex.join([*program, *words])}")


def _most_telling(matrix: Matrix) -> tuple[str, str] | None:
    """A hazard, or else a contradicted claim, an unknown cell, or any cell."""

    def interest(place: tuple[TargetResult, str]) -> tuple[bool, ...]:
        target, row = place
        cell = target.cells[row]
        return is_hazard(target, row), bool(wording.contradiction_of(cell)), cell.has_unknown

    named = (target for target in matrix.targets if _has_own_label(target, matrix))
    cells = [(target, row) for target in named for row in wording.rows_of([target])]
    if not cells:
        return None
    target, row = max(cells, key=interest)
    return target.label, row


def _has_own_label(target: TargetResult, matrix: Matrix) -> bool:
    """A version that an agent reports may be anything, and need not read back as a name."""
    try:
        return target.label.isprintable() and matrix.find(target.label) is target
    except InputError:
        return False
