"""Several results for one cell made into one. Where they contradict each other, it is unknown."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.rows import Grid, Starts, Value, describe

OBSERVED_AND_ABSENT = "one run observed it, and another found that it does not apply"
_NO_MODE = "no such mode"


def agree(cells: Sequence[Cell]) -> Cell:
    """What every repeat saw. A repeat that could not tell does not agree with one that could."""
    value, tally = _common([cell.value for cell in cells], unknown_counts=True)
    cell = _joined(cells, value)
    if not tally:
        return cell
    causes = dict.fromkeys(cell.reason for cell in cells if cell.has_unknown and cell.reason)
    reason = f"{len(cells)} repeats disagreed: {tally}" + "".join(f" ({why})" for why in causes)
    doubted = _unique(replace(claim, verdict=Verdict.UNKNOWN, note="") for claim in cell.claims)
    known = [cell.value for cell in cells if cell.value is not None]
    disputed = bool(_common(known, unknown_counts=False)[1])
    return replace(cell, reason=reason, claims=doubted, disputed=disputed)


def merged_cell(seen: Sequence[Cell], objection: str = "") -> Cell:
    """A run that could not tell gives way to those that could, and those must agree."""
    seen = sorted(seen, key=_precedence)
    known = [cell for cell in seen if cell.value is not None] or seen
    value, tally = _common([cell.value for cell in known], unknown_counts=False)
    reason = tally and f"{len(known)} runs disagreed: {tally}"
    for disputed in (cell for cell in seen if cell.disputed):
        value, reason = _without(value, disputed.value), reason or disputed.reason
    if objection:
        value, reason = None, objection
    cell = _joined(known, value)
    gap_was_filled = known[0].has_unknown and not cell.has_unknown
    return replace(
        cell,
        reason=reason or ("" if gap_was_filled else cell.reason),
        claims=_unique(claim for each in seen for claim in each.claims),
        disputed=bool(reason),
    )


def _precedence(cell: Cell) -> tuple[object, ...]:
    # The exported TypeScript must come to the same order, so the value is compared as JSON.
    value = json.dumps(cell.value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    # Format 1 had a digest in place of the drill's name and revision.
    old = "@" not in cell.drill
    return cell.value is None, cell.has_unknown, old, value, cell.reason, repr(cell)


def _without(value: Value | None, disputed: Value | None) -> Value | None:
    """The value, but unknown wherever the disputed one is."""
    if not (isinstance(value, dict) and isinstance(disputed, dict)):
        return None
    return {
        mode: {
            command: None if disputed.get(mode, {}).get(command, got) is None else got
            for command, got in outcomes.items()
        }
        for mode, outcomes in value.items()
    }


def _joined(cells: Sequence[Cell], value: Value | None) -> Cell:
    untried = tuple(sorted({way for cell in cells for way in cell.untried}))
    claims = _unique(claim for cell in cells for claim in cell.claims)
    return replace(
        cells[0], value=value, untried=untried, claims=claims, started=_starts(cells, value)
    )


def _starts(cells: Sequence[Cell], value: Value | None) -> Starts:
    """A command that started in any run can start."""
    found: Starts = {}
    for cell in cells:
        for mode, starts in cell.started.items():
            for command, started in starts.items():
                if isinstance(value, dict) and value.get(mode, {}).get(command):
                    known = found.setdefault(mode, {})
                    known[command] = started or known.get(command, False)
    return found


def _unique(claims: Iterable[JudgedClaim]) -> tuple[JudgedClaim, ...]:
    return tuple({repr(claim): claim for claim in claims}.values())


def _common(values: Sequence[Value | None], *, unknown_counts: bool) -> tuple[Value | None, str]:
    """What the values have in common, and a tally if they differ."""
    if all(value == values[0] for value in values):
        return values[0], ""
    grids = [value for value in values if isinstance(value, dict)]
    if len(grids) < len(values):
        return None, _tally(values)
    common: Grid = {mode: {} for grid in grids for mode in grid}
    tallies = []
    for mode, outcomes in sorted(common.items()):
        for command in sorted({command for grid in grids for command in grid.get(mode, {})}):
            seen = [grid[mode].get(command) if mode in grid else _NO_MODE for grid in grids]
            distinct = set(seen) if unknown_counts else set(seen) - {None}
            if len(distinct) > 1:
                tallies.append(f"`{command}` in {mode}: {_tally(seen)}")
            outcomes[command] = (
                distinct.pop() if len(distinct) == 1 and _NO_MODE not in seen else None
            )
    more = [f"and {len(tallies) - 3} more"] if len(tallies) > 3 else []
    return common, "; ".join(tallies[:3] + more)


def _tally(values: Sequence[Value | None]) -> str:
    return ", ".join(describe(value).replace(", ", "+") for value in values)
