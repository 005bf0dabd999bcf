"""The matrix as one HTML page. The templates are in page/."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from capdrill.matrix.history import Runs
from capdrill.reports import wording
from capdrill.reports.disagreements import disagreements
from capdrill.reports.explained_cell import Drilled, ExplainedCell, explained_cells
from capdrill.reports.page import render_page
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Grid


@dataclass(frozen=True)
class Listed:
    """A target on the page, with the names by which links find its parts."""

    number: int
    name: str
    target: TargetResult
    explained_cells: Mapping[str, ExplainedCell]

    def anchor(self, row: str) -> str:
        return f"{self.number}-{row}"

    def timeline_anchor(self, row: str) -> str:
        """Cells of one drill share a timeline, which is named after the first of them."""
        place = self.explained_cells[row].cell.evidence
        return self.anchor(
            next(r for r, d in self.explained_cells.items() if d.cell.evidence == place)
        )

    @property
    def timelines(self) -> dict[str, Drilled]:
        return {
            self.timeline_anchor(row): explained.drilled
            for row, explained in self.explained_cells.items()
            if explained.drilled.moments
        }

    @property
    def grids(self) -> dict[str, Grid]:
        return wording.grids_of(self.target)

    def proof_of(self, row: str, mode: str, command: str) -> int | None:
        """The number of the proof of one outcome of the grid."""
        evidence = self.explained_cells[row].drilled.evidence
        seen = evidence and evidence.about(row)
        proofs = enumerate(seen.proofs if seen else (), 1)
        return next((n for n, proof in proofs if proof.part == (mode, command)), None)


def matrix_html(runs: Runs) -> str:
    matrix = runs.matrix
    namesakes, listed = defaultdict(list), {}
    for target in matrix.targets:
        namesakes[target.id].append(target)
    for n, (name, target) in enumerate(wording.named(matrix.targets), 1):
        explained = explained_cells(target, runs.folder_of(target), namesakes[target.id])
        listed[name] = Listed(n, name, target, {each.row: each for each in explained})
    cells = [cell for target in matrix.targets for cell in target.cells.values()]
    context = {
        "matrix": matrix,
        "listed": listed,
        "listed_as": {each.target.setup: each for each in listed.values()},
        "disagreements": disagreements(matrix.targets),
        "lineages": runs.lineages,
        "cells": len(cells),
        "unknown": sum(cell.has_unknown for cell in cells),
        "verdicts": Counter(claim.verdict for cell in cells for claim in cell.claims),
        "rows": matrix.rows,
        "wording": wording,
    }
    return render_page("matrix.html", context, script="matrix.js")
