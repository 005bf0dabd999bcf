"""The words for a target, a value and a claim, which all views share. None is escaped yet."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core.untrusted import as_typed
from capdrill.matrix.evidence import Evidence
from capdrill.truth.records import Cell, ClaimValue, JudgedClaim, TargetResult, Verdict, rows_in
from capdrill.truth.rows import Grid, describe
from capdrill.truth.vocabulary import FULL_ISOLATION, label

CONTRADICTED = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED)
GRID_LEGEND = "auto_run: in each mode, the commands that ran unasked / the commands tried."
USERS = {True: "root", False: "not root", None: ""}


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def named(targets: Sequence[TargetResult]) -> list[tuple[str, TargetResult]]:
    """Each target with its label, and with its setup where another has the same label."""
    uses = Counter(target.label for target in targets)
    return [
        (f"{target.label} ({setting(target)})" if uses[target.label] > 1 else target.label, target)
        for target in targets
    ]


def setting(target: TargetResult) -> str:
    return ", ".join(filter(None, (target.platform, USERS[target.root], f"{target.model} model")))


def circumstances(target: TargetResult) -> str:
    level = "no" if target.isolation == "none" else target.isolation
    return f"Observed on {target.observed_on}: {setting(target)}, {level} isolation."


def caveats(target: TargetResult) -> list[str]:
    """Why these results are not those of a real agent, scripted and fully isolated."""
    found = {
        "FAKE, not a real agent": target.kind != "real",
        "FAKE gateway": target.through and target.through.fake,
        "LIVE model": target.model != "scripted",
        f"WEAKER isolation: {target.isolation}": target.isolation not in FULL_ISOLATION,
    }
    return [caveat for caveat, holds in found.items() if holds]


def title(name: str, target: TargetResult) -> str:
    return " ".join([name, *(f"[{caveat}]" for caveat in caveats(target))])


def lineage_name(target: TargetResult) -> str:
    """A target's label without the version of its agent or of its gateway."""
    gateway = target.through.name if target.through else None
    return label(target.id, target.surface, None, target.profile, gateway)


def licensing(target: TargetResult) -> str:
    found = {"licence": target.licence, "terms": target.terms}
    return "; ".join(f"{name}: {text}" for name, text in found.items() if text)


def cells_of(target: TargetResult) -> list[tuple[str, Cell]]:
    """The cells in the order of the rows, which is not that of the file."""
    return [(row, target.cells[row]) for row in rows_of([target])]


def rows_of(targets: Sequence[TargetResult]) -> list[str]:
    return [row for row in rows_in(targets) if any(row in target.cells for target in targets)]


def contradiction_of(cell: Cell) -> Verdict | None:
    """The worse way in which a cell contradicts its claims, if it does."""
    verdicts = {claim.verdict for claim in cell.claims}
    return next((verdict for verdict in CONTRADICTED if verdict in verdicts), None)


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


def repeat_options(target: TargetResult, evidence: Evidence | None) -> Sequence[str]:
    """The arguments of the run that observes a cell again. Evidence knows more than a matrix."""
    live = ["--live"] if target.model == "live" else []
    return (evidence and evidence.repeat) or target.run_arguments or [*target.label_words, *live]


def as_argument(path: Path) -> str:
    """A path that begins with a dash would be read as a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def run_command(options: Sequence[str], rows: Sequence[str]) -> str:
    chosen = [word for row in rows for word in ("--row", row)] if len(rows) <= 4 else []
    return shlex.join(["capdrill", "run", *options, *chosen])
