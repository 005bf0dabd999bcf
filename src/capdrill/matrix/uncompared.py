"""What a comparison with a baseline could not compare. A cell that is unknown now is not listed."""

from collections.abc import Iterator

from capdrill.matrix.pairing import Pair
from capdrill.truth.records import Cell
from capdrill.truth.rows import Grid, describe
from capdrill.truth.vocabulary import FULL_ISOLATION


def unlike_setups(pair: Pair) -> Iterator[str]:
    """With these, equal values do not show that nothing has changed."""
    old, new = pair.old, pair.new
    if old.isolation in FULL_ISOLATION and new.isolation not in FULL_ISOLATION:
        yield f"its isolation is {new.isolation}, weaker than the baseline's {old.isolation}"
    if old.model != new.model:
        yield f"its model is {new.model}, and the baseline's is {old.model}"


def uncompared_cells(pair: Pair) -> Iterator[tuple[str, str]]:
    """Each row, with the reason."""
    for row, cell in pair.new.cells.items():
        before = pair.old.cells.get(row)
        if cell.value is None or (before is None and row in pair.old.not_applicable):
            continue
        if before is None:
            yield row, "the baseline has no such cell"
        elif before.value is None:
            yield row, "it is unknown in the baseline"
        elif why := "; ".join(_parts(before, cell)):
            yield row, why


def _parts(old: Cell, new: Cell) -> Iterator[str]:
    if isinstance(old.value, list) and isinstance(new.value, list):
        if ways := sorted({*new.value} - {*old.value} & {*old.untried}):
            yield f"{describe(ways)} could not be tried in the baseline"
    elif isinstance(old.value, dict) and isinstance(new.value, dict):
        modes = old.value.keys() & new.value.keys()  # a mode that came or went is drift
        was, now = _outcomes(old.value, modes), _outcomes(new.value, modes)
        if untried := was.keys() - now.keys():
            yield f"{len(untried)} of the baseline's {len(was)} commands were not tried"
        if unmatched := [key for key, outcome in now.items() if outcome and not was.get(key)]:
            yield f"{len(unmatched)} of its {len(now)} commands have no outcome in the baseline"


def _outcomes(grid: Grid, modes: set[str]) -> dict[tuple[str, str], str | None]:
    return {(mode, command): got for mode in modes for command, got in grid[mode].items()}
