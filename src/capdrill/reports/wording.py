"""What every view of a matrix says in the same words. None of it is escaped yet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from capdrill.core.names import Selector
from capdrill.core.untrusted import as_typed
from capdrill.matrix.matrix import Matrix
from capdrill.truth.records import Cell, ClaimValue, JudgedClaim, TargetResult, Verdict, rows_in
from capdrill.truth.rows import Grid, describe
from capdrill.truth.table import HEADLINE, ROWS
from capdrill.truth.vocabulary import FULL_ISOLATION

CONTRADICTED = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED)
_GROUPS = (
    *("Headline rows", "Permissions", "Resuming", "After a break"),
    *("Turns", "What reaches the model", "Events, hooks and processes", "Further rows"),
)
GRID_LEGEND = "auto_run: in each mode, the commands that ran unasked / the commands tried."


@dataclass(frozen=True)
class Contradiction:
    target: str
    row: str
    cell: Cell
    claim: JudgedClaim


@dataclass(frozen=True)
class Gap:
    """The rows of one target that are unknown for the same reason."""

    target: str
    rows: tuple[str, ...]
    reason: str


def named(targets: Sequence[TargetResult]) -> list[tuple[str, TargetResult]]:
    """Each target with its label, and with its setup where another has the same label."""
    uses = Counter(target.label for target in targets)
    return [
        (f"{target.label} ({setting(target)})" if uses[target.label] > 1 else target.label, target)
        for target in targets
    ]


def setting(target: TargetResult) -> str:
    user = {True: "root", False: "not root", None: ""}[target.root]
    return ", ".join(filter(None, (target.platform, user, f"{target.model} model")))


def circumstances(target: TargetResult) -> str:
    level = "no" if target.isolation == "none" else target.isolation
    return f"Observed on {target.observed_on}: {setting(target)}, {level} isolation."


def caveats(target: TargetResult) -> list[str]:
    """Why these results are not those of a real agent, scripted and fully isolated."""
    found = {
        "FAKE, not a real agent": target.kind != "real",
        "LIVE model": target.model != "scripted",
        f"WEAKER isolation: {target.isolation}": target.isolation not in FULL_ISOLATION,
    }
    return [caveat for caveat, holds in found.items() if holds]


def title(name: str, target: TargetResult) -> str:
    return " ".join([name, *(f"[{caveat}]" for caveat in caveats(target))])


def agent_title(target: TargetResult) -> str:
    """In whichever version."""
    agent = Selector(target.id, target.surface, None, target.profile)
    return title(f"{agent} ({setting(target)})", target)


def licensing(target: TargetResult) -> str:
    found = {"licence": target.licence, "terms": target.terms}
    return "; ".join(f"{name}: {text}" for name, text in found.items() if text)


def notes(target: TargetResult) -> list[str]:
    """The target's own notes, and the ways whose absence from a list is not a "no"."""
    untried = [
        f"{row}: {', '.join(cell.untried)} could not be tried"
        for row, cell in cells_of(target)
        if cell.untried
    ]
    return [*target.notes, *untried]


def cells_of(target: TargetResult) -> list[tuple[str, Cell]]:
    """The cells in the order of the rows, which is not that of the file."""
    return [(row, target.cells[row]) for row in rows_of([target])]


def rows_of(targets: Sequence[TargetResult]) -> list[str]:
    return [row for row in rows_in(targets) if any(row in target.cells for target in targets)]


def row_groups(rows: Iterable[str]) -> dict[str, list[str]]:
    """In titled groups that are each narrow enough for a page."""
    groups: dict[str, list[str]] = {}
    for row in rows:
        groups.setdefault(_group_of(row), []).append(row)
    return {title: groups[title] for title in _GROUPS if title in groups}


def _group_of(row: str) -> str:
    headline, permissions, resuming, restoring, turns, inputs, others, further = _GROUPS
    if row not in ROWS:
        return further
    if row in HEADLINE:
        return headline
    if row.startswith(("auto_run.", "grant.", "subagent.", "initial_mode")):
        return permissions
    if row.startswith(("resume.", "session_")):
        return resuming
    if row.startswith(("fork.", "interrupt.", "second_prompt", "steering.", "provider_")):
        return turns
    if row.startswith(("images.", "mcp", "instructions", "resources", "prompt.", "model_")):
        return inputs
    return restoring if row.startswith("restore.") else others


def contradiction_of(cell: Cell) -> Verdict | None:
    """The worse way in which a cell contradicts its claims, if it does."""
    verdicts = {claim.verdict for claim in cell.claims}
    return next((verdict for verdict in CONTRADICTED if verdict in verdicts), None)


def states(cell: Cell) -> list[str]:
    """The words by which a reader filters cells."""
    found = [each.value for each in CONTRADICTED if any(c.verdict is each for c in cell.claims)]
    return found + ["contradicted"] * bool(found) + ["unknown"] * cell.has_unknown


def value_text(cell: Cell) -> str:
    untried = f" (not tried: {', '.join(cell.untried)})" if cell.untried else ""
    return (describe(cell.value) or "none") + untried


def value_parts(cell: Cell) -> list[str]:
    """A value in short pieces, for a narrow column: a way or a mode each."""
    match cell.value:
        case dict(grid) if grid:
            # A mode's id may be a URL, which ends in its name.
            short = [re.sub(r"^https?://\S*(?=[#/].)", "…", mode) for mode in grid]
            names = short if len(set(short)) == len(grid) else grid
            return [describe({name: got}) for name, got in zip(names, grid.values(), strict=True)]
        case list(ways) if ways:
            return ways
    return [describe(cell.value) or "none"]


def claimed_text(value: ClaimValue) -> str:
    return describe(value) if isinstance(value, bool | list) else str(value)


def claim_text(claim: JudgedClaim) -> str:
    note = f" ({claim.note})" if claim.note else ""
    if isinstance(claim.value, list) and len("".join(claim.value)) > 80:
        claim = replace(claim, value=[counted(len(claim.value), "pattern")])
    return f"{claim.source} says {claimed_text(claim.said)}{note}"


def why_unknown(cell: Cell) -> str:
    """The reason for an unknown cell, or for the unknown part of a grid."""
    if isinstance(cell.value, dict) and cell.has_unknown:
        lost = {mode: list(got.values()).count(None) for mode, got in cell.value.items()}
        where = ", ".join(f"{count} in {mode}" for mode, count in lost.items() if count)
        return f"commands without an outcome: {where}" + (cell.reason and f"; {cell.reason}")
    return cell.reason or "no reason was recorded"


def grids_of(target: TargetResult) -> dict[str, Grid]:
    found = ((row, cell.value) for row, cell in cells_of(target))
    return {row: value for row, value in found if isinstance(value, dict) and value}


def tried_in(row: str) -> str:
    """What a line of this grid is."""
    return "command" if row == "auto_run" else "action"


def keys_of(grid: Grid) -> list[str]:
    return list(dict.fromkeys(command for outcomes in grid.values() for command in outcomes))


def outcome_text(cell: Cell, mode: str, command: str) -> str:
    assert isinstance(cell.value, dict)
    started = " (started)" if cell.started.get(mode, {}).get(command) else ""
    return (cell.value[mode].get(command, "-") or "unknown") + started


def grid_rows(cell: Cell) -> list[list[str]]:
    """Each command, followed by its outcome in each mode."""
    grid = cell.value if isinstance(cell.value, dict) else {}
    return [
        [as_typed(command), *(outcome_text(cell, mode, command) for mode in grid)]
        for command in keys_of(grid)
    ]


def mode_titles(grid: Grid, target: TargetResult) -> list[str]:
    return [f"{mode} (initial)" if mode == target.initial_mode else mode for mode in grid]


def contradictions(matrix: Matrix) -> list[Contradiction]:
    """Overclaims first, because relying on those would hurt."""
    found = [
        Contradiction(name, row, cell, claim)
        for name, target in named(matrix.targets)
        for row, cell in cells_of(target)
        for claim in cell.claims
        if claim.verdict in CONTRADICTED
    ]
    return sorted(found, key=lambda each: CONTRADICTED.index(each.claim.verdict))


def gaps(matrix: Matrix) -> Iterator[Gap]:
    for name, target in named(matrix.targets):
        rows_by_reason: dict[str, list[str]] = {}
        for row, cell in cells_of(target):
            if cell.has_unknown:
                rows_by_reason.setdefault(why_unknown(cell), []).append(row)
        for reason, rows in rows_by_reason.items():
            yield Gap(name, tuple(rows), reason)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def summary(matrix: Matrix) -> str:
    cells = [cell for target in matrix.targets for cell in target.cells.values()]
    verdicts = Counter(claim.verdict for cell in cells for claim in cell.claims)
    claims = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
    shard = "Shard {} of {}: ".format(*matrix.shard) if matrix.shard else ""
    return (
        f"{shard}{counted(len(matrix.targets), 'target')}, {counted(len(cells), 'cell')}, "
        f"{sum(cell.has_unknown for cell in cells)} unknown. Claims: {claims or 'none'}."
    )


def provenance(matrix: Matrix) -> str:
    days = sorted({target.observed_on for target in matrix.targets})
    if not days:
        return "Nothing was observed."
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    platforms = sorted({target.platform for target in matrix.targets})
    return f"Observed {when} ({', '.join(platforms)})."
