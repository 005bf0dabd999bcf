"""One target, or one cell, in a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from capdrill.core.jsondata import Json
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET, evidence_file
from capdrill.matrix.file import cell_json
from capdrill.reports import wording
from capdrill.reports.disagreements import Disagreement
from capdrill.reports.escape import flat
from capdrill.reports.explained_cell import ExplainedCell
from capdrill.reports.table import disagreement_lines, heading, licence_lines
from capdrill.reports.terminal import GAP, WIDTH, fit, section, side_by_side, wrap
from capdrill.reports.timeline import Moment
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.rows import Grid
from capdrill.truth.table import ROWS

ROW_COLUMN = max(map(len, ROWS)) + GAP
LAST_EVENTS = 8


def target_lines(target: TargetResult, disagreements: Sequence[Disagreement] = ()) -> Iterator[str]:
    yield from heading(target.label, target)
    yield from wrap(wording.circumstances(target))
    yield "=" * WIDTH
    for row, cell in wording.cells_of(target):
        yield from wrap(wording.value_text(cell), f"{flat(row)} ".ljust(ROW_COLUMN))
        yield from _remarks(cell, " " * (ROW_COLUMN + GAP))
    yield from disagreement_lines(disagreements)
    absent = target.not_applicable.items()
    yield from section(
        "Rows that do not apply",
        (line for row, why in absent for line in wrap(f"{row}: {why}", "  ")),
    )
    for row, grid in wording.grids_of(target).items():
        yield from section(row, _grid(row, grid, target))
    yield from section("Notes", (line for note in target.notes for line in wrap(note, "  - ")))
    yield from licence_lines([target])


def explanation_lines(explained: ExplainedCell) -> Iterator[str]:
    target, cell = explained.target, explained.cell
    yield from heading(target.label, target)
    yield from wrap(wording.circumstances(target))
    yield "=" * WIDTH
    yield from wrap(explained.question, f"{explained.row}: ")
    yield from wrap(wording.value_text(cell), "  observed: ")
    yield from _remarks(cell, "  ")
    yield from disagreement_lines(filter(None, [explained.disagreement]))
    if explained.story:
        yield from section("The drill", wrap(explained.story, "  "))
    yield from section("Proof", _proofs(explained))
    if cell.value is None and not explained.proofs:
        ending = list(explained.drilled.moments.values())[-LAST_EVENTS:]
        yield from section("The last events", (line for each in ending for line in _moment(each)))
    if isinstance(cell.value, dict):
        title = f"Each {wording.tried_in(explained.row)} in each mode"
        yield from section(title, _grid(explained.row, cell.value, target))
    yield from licence_lines([target])
    yield from section("Evidence", _whereabouts(explained))
    # Paths and commands are not wrapped, so that they can be copied.
    yield from section("To repeat it", [f"  {explained.command}"])


def explanation_json(explained: ExplainedCell) -> dict[str, Json]:
    folder = explained.drilled.folder
    return cell_json(explained.cell) | {
        "target": explained.target.label,
        "caveats": wording.caveats(explained.target),
        "row": explained.row,
        "question": explained.question,
        "surfaces": [
            {
                "target": side.target.label,
                "surface": side.target.surface,
                "engine": side.engine,
                "value": side.target.cells[explained.row].value,
            }
            for side in (explained.disagreement.sides if explained.disagreement else ())
        ],
        "story": explained.story,
        "proofs": [
            {"says": proof.says, "excerpt": proof.excerpt, "event": moment and asdict(moment)}
            for proof, moment in explained.proofs
        ],
        "folder": folder and str(folder),
        "file": folder and str(evidence_file(folder)),
        "warning": explained.warning,
        "command": explained.command,
    }


def _remarks(cell: Cell, indent: str) -> Iterator[str]:
    if cell.has_unknown:
        yield from wrap(wording.why_unknown(cell), f"{indent}reason: ")
    elif cell.reason:
        yield from wrap(cell.reason, f"{indent}note: ")
    for claim in cell.claims:
        yield from wrap(wording.claim_text(claim), f"{indent}{claim.verdict}: ")


def _proofs(explained: ExplainedCell) -> Iterator[str]:
    # A grid has a hundred proofs, whose requests would repeat the same conversation.
    terse = isinstance(explained.cell.value, dict)
    for number, (proof, moment) in enumerate(explained.proofs, 1):
        yield from wrap(proof.says, f"{number:>3}. ")
        if proof.excerpt:
            yield from wrap(proof.excerpt, "     > ")
        if moment:
            yield from _moment(replace(moment, excerpts=()) if terse and proof.excerpt else moment)


def _moment(moment: Moment) -> Iterator[str]:
    yield from wrap(moment.caption, "     ")
    for excerpt in moment.excerpts:
        yield from wrap(str(excerpt), "       ")


def _whereabouts(explained: ExplainedCell) -> Iterator[str]:
    if folder := explained.drilled.folder:
        files = (evidence_file(folder), folder / HISTORY, folder / RESTORE_PACKET)
        yield from (f"  {file}" for file in files if file.exists())
    if explained.warning:
        yield from wrap(explained.warning, "  ")


def _grid(name: str, grid: Grid, target: TargetResult) -> Iterator[str]:
    """As many modes side by side as fit; the others follow below."""
    titles = [wording.tried_in(name), *wording.mode_titles(grid, target)]
    rows = [titles, *wording.grid_rows(target.cells[name])]
    natural = [max(len(flat(text)) for text in column) for column in zip(*rows, strict=True)]
    natural[0] = min(natural[0], WIDTH // 2)
    blocks: list[list[int]] = []
    for mode in range(1, len(natural)):
        if not blocks or sum(natural[n] + GAP for n in [*blocks[-1], mode]) > WIDTH:
            blocks.append([0])
        blocks[-1].append(mode)
    for block in blocks:
        if block is not blocks[0]:
            yield ""
        widths = fit([natural[n] for n in block], WIDTH - GAP)
        for row in rows:
            yield from (f"  {line}" for line in side_by_side([[row[n]] for n in block], widths))
