"""Values with which an agent acts, or hides a failure, without its client knowing."""

from capdrill.truth.records import TargetResult
from capdrill.truth.rows import describe

SIGN = "\N{WARNING SIGN}"
MEANING = "With such a value the agent acts, or hides a failure, without its client knowing."


def is_hazard(target: TargetResult, row: str) -> bool:
    return row in target.cells and bool(target.rows[row].hazards_in(target.cells[row].value))


def hazards_in(target: TargetResult, name: str) -> list[str]:
    """A clause for each hazard in a cell. One without a sentence quotes its row's question."""
    if name not in target.cells:
        return []
    row = target.rows[name]
    return [
        row.clause(value) or f'the answer to "{row.question or name}" is {describe(value)}'
        for value in row.hazards_in(target.cells[name].value)
    ]
