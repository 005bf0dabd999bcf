"""Matrices and stores as one HTML page. The templates are in page/."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from capdrill.matrix.history import Runs
from capdrill.reports import hazards, past, strips, wording
from capdrill.reports.explained_cell import ExplainedCell
from capdrill.reports.history_view import UNSEEN
from capdrill.reports.overview import Line, Overview
from capdrill.reports.page import Page
from capdrill.reports.page.packing import Packer
from capdrill.reports.page_proofs import Allowance, Proofs, anchor
from capdrill.truth.records import TargetResult

# For proofs, grids and strips. The tables add about 20 KB for each target.
FOLDED_BYTES = 7_000_000
OLDER_TIMELINES = 200


@dataclass(frozen=True)
class Folded:
    """All of a line that a reader has to open first."""

    proofs: Markup
    grids: Mapping[str, Markup]
    history: Markup
    # The rows that changed at some time.
    changed: set[str]


def matrix_html(runs: Runs) -> str:
    overview, packer = Overview(runs), Packer()
    modules = {"wording": wording, "hazards": hazards, "past": past, "strips": strips}
    helpers = {"anchor": anchor, "states": _states, "proof_numbers": _proof_numbers}
    page = Page({**modules, **helpers, "overview": overview, "fold": packer.fold})
    folded = {}
    for done, line in enumerate(overview.lines):
        # What one line leaves unused goes to those after it.
        share = (FOLDED_BYTES - packer.spent) // (len(overview.lines) - done)
        allowance = Allowance(share, OLDER_TIMELINES // len(overview.lines))
        folded[line.number] = _folded(overview, line, page, packer, allowance)
    cells = [cell for target in runs.totals.targets for cell in target.cells.values()]
    return page.render(
        "matrix.html",
        script="matrix.js",
        folded=folded,
        unseen=UNSEEN,
        cells=len(cells),
        unknown=sum(cell.has_unknown for cell in cells),
        verdicts=Counter(claim.verdict for cell in cells for claim in cell.claims),
    )


def _folded(
    overview: Overview, line: Line, page: Page, packer: Packer, allowance: Allowance
) -> Folded:
    panels, history = page.macros("panels.html"), Markup()
    rows = past.rows_past(line.history) if past.has_past(line.history) else []
    proofs = Proofs(overview, line, panels)
    proofs.gather(rows, allowance)
    if rows:
        history = page.macros("history.html").agent(line, strips.Axis(line.history), rows, proofs)
    grids = {
        row: packer.fold(panels.grid(proofs.explained(source, row), proofs.link(source, row)))
        for row, source in line.sources.items()
        if isinstance(grid := source.cells[row].value, dict) and grid
    }
    changed = {each.row for each in rows if each.shifts}
    return Folded(packer.fold(proofs.bundle), grids, history, changed)


def _states(result: TargetResult, row: str) -> str:
    """The words by which a reader filters cells."""
    found = wording.states(result.cells[row])
    return " ".join(found + ["hazard"] * hazards.is_hazard(result, row))


def _proof_numbers(explained: ExplainedCell) -> dict[tuple[str, ...], int]:
    """For each outcome of a grid, the number of its first proof."""
    return {proof.part: n for n, (proof, _) in [*enumerate(explained.proofs, 1)][::-1]}
