"""One target, or one cell, in a terminal."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from capdrill.core.history import Json
from capdrill.core.rows import ROWS, Grid
from capdrill.reports import wording
from capdrill.reports.dossier import Dossier
from capdrill.reports.escape import flat
from capdrill.reports.moments import Moment
from capdrill.reports.table import heading
from capdrill.reports.terminal import GAP, WIDTH, fit, section, side_by_side, wrap
from capdrill.results.evidence import HISTORY, OBSERVATIONS, RESTORE_PACKET
from capdrill.results.matrix import Cell, TargetResult
from capdrill.results.matrix_file import cell_json

ROW_COLUMN = max(map(len, ROWS)) + GAP
LAST_EVENTS = 8


def target_lines(target: TargetResult) -> Iterator[str]:
    yield from heading(target.label, target)
    yield from wrap(wording.circumstances(target))
    yield "=" * WIDTH
    for row, cell in wording.cells_of(target):
        yield from wrap(wording.value_text(cell), row.ljust(ROW_COLUMN))
        yield from _remarks(cell, " " * (ROW_COLUMN + GAP))
    absent = target.not_applicable.items()
    yield from section(
        "Rows that do not apply",
        (line for row, why in absent for line in wrap(f"{row}: {why}", "  ")),
    )
    if (grid := target.cells.get("auto_run")) and isinstance(grid.value, dict):
        yield from section("auto_run", _grid(grid.value, target))
    yield from section("Notes", (line for note in target.notes for line in wrap(note, "  - ")))


def explanation_lines(dossier: Dossier) -> Iterator[str]:
    target, cell = dossier.target, dossier.cell
    yield from heading(target.label, target)
    yield from wrap(wording.circumstances(target))
    yield "=" * WIDTH
    yield from wrap(dossier.question, f"{dossier.row}: ")
    yield from wrap(wording.value_text(cell), "  observed: ")
    yield from _remarks(cell, "  ")
    if dossier.story:
        yield from section("The drill", wrap(dossier.story, "  "))
    yield from section("Proof", _proofs(dossier))
    if cell.value is None and not dossier.proofs:
        ending = list(dossier.drilled.moments.values())[-LAST_EVENTS:]
        yield from section("The last events", (line for each in ending for line in _moment(each)))
    if isinstance(cell.value, dict):
        yield from section("Each command in each mode", _grid(cell.value, target))
    yield from section("Evidence", _whereabouts(dossier))
    # Paths and commands are not wrapped, so that they can be copied.
    yield from section("To repeat it", [f"  {dossier.command}"])


def explanation_json(dossier: Dossier) -> dict[str, Json]:
    folder = dossier.drilled.folder
    return cell_json(dossier.cell) | {
        "target": dossier.target.label,
        "caveats": wording.caveats(dossier.target),
        "row": dossier.row,
        "question": dossier.question,
        "story": dossier.story,
        "proofs": [
            {"says": proof.says, "excerpt": proof.excerpt, "event": moment and asdict(moment)}
            for proof, moment in dossier.proofs
        ],
        "folder": folder and str(folder),
        "warning": dossier.warning,
        "command": dossier.command,
    }


def _remarks(cell: Cell, indent: str) -> Iterator[str]:
    if cell.has_unknown:
        yield from wrap(wording.why_unknown(cell), f"{indent}reason: ")
    for claim in cell.claims:
        yield from wrap(wording.claim_text(claim), f"{indent}{claim.verdict}: ")


def _proofs(dossier: Dossier) -> Iterator[str]:
    # A grid has a hundred proofs, whose requests would repeat the same conversation.
    terse = isinstance(dossier.cell.value, dict)
    for number, (proof, moment) in enumerate(dossier.proofs, 1):
        yield from wrap(proof.says, f"{number:>3}. ")
        if proof.excerpt:
            yield from wrap(proof.excerpt, "     > ")
        if moment:
            yield from _moment(replace(moment, excerpts=()) if terse and proof.excerpt else moment)


def _moment(moment: Moment) -> Iterator[str]:
    yield from wrap(moment.caption, "     ")
    for excerpt in moment.excerpts:
        yield from wrap(str(excerpt), "       ")


def _whereabouts(dossier: Dossier) -> Iterator[str]:
    if folder := dossier.drilled.folder:
        files = (folder / name for name in (OBSERVATIONS, HISTORY, RESTORE_PACKET))
        yield from (f"  {file}" for file in files if file.exists())
    if dossier.warning:
        yield from wrap(dossier.warning, "  ")


def _grid(grid: Grid, target: TargetResult) -> Iterator[str]:
    """As many modes side by side as fit; the others follow below."""
    rows = [["command", *wording.mode_titles(grid, target)], *wording.grid_rows(grid)]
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
