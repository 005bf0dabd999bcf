"""Drills that rest on one fact must agree about it, as repeats of one drill must."""

from dataclasses import replace

from capdrill.truth.records import Cell, Resumes, TargetResult
from capdrill.truth.table import ROWS
from capdrill.truth.vocabulary import ACP_SURFACES

RESUMES_AT_TIMES = "its sessions came back in some drills, and not in others"

RESTORES = tuple(row for row in ROWS if row.startswith("restore."))
REST_ON_A_RESUME = (
    *("resume", "fork_history", "vendor_id", "resume.cwd", "resume.state_in"),
    *RESTORES,
)


def contradicted_rows(target: TargetResult) -> list[str]:
    """The rows whose results were luck, because the agent resumes only at times."""
    cells, absent = target.cells, target.not_applicable
    known = {row: cell.value for row, cell in cells.items() if cell.value}
    others = ["native"] if target.surface in ACP_SURFACES else []
    came_back = known.get("resume", others) != others or any(row in known for row in RESTORES)
    if target.resumes is Resumes.AT_TIMES or (came_back and target.resumes is Resumes.NEVER):
        return [row for row in REST_ON_A_RESUME if row in cells or row in absent]
    return []


def without_contradictions(target: TargetResult) -> TargetResult:
    rows, cells = contradicted_rows(target), dict(target.cells)
    for row in rows:
        cell = cells.get(row, Cell(None))
        cells[row] = replace(cell, value=None, reason=RESUMES_AT_TIMES, untried=(), disputed=True)
    absent = {row: why for row, why in target.not_applicable.items() if row not in rows}
    resumes = Resumes.AT_TIMES if rows else target.resumes
    return replace(target, cells=cells, not_applicable=absent, resumes=resumes)
