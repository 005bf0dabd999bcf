"""Several observations of one setup, folded into one result.

There is one rule: a run that could not tell gives way to those that could, and those must agree,
whatever their day. Where they contradict each other the cell is unknown and `disputed`, and no
further run settles it. The callers differ only in which runs count for a row:

- `settled`, for a store: those with the target file and the drill of the row's latest run.
- `merged`, for matrices: all. They are parts of one run, so they must share engine and target file.

`agree`, for the repeats of one drill, is stricter: there, not being able to tell is to disagree.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from capdrill.truth import reasons
from capdrill.truth.records import (
    Cell,
    JudgedClaim,
    Resumes,
    TargetResult,
    Verdict,
    grouped,
    rows_in,
)
from capdrill.truth.rows import ROWS, Grid, Starts, Value, describe
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import ACP_SURFACES, weakest_isolation

RESTORES = tuple(row for row in ROWS if row.startswith("restore."))
REST_ON_A_RESUME = tuple(name for name, row in ROWS.items() if row.traits.rests_on_resume)


def settled(runs: Iterable[TargetResult]) -> list[TargetResult]:
    """One result for each setup and engine, in the order in which they came out."""
    releases = grouped(runs, lambda run: (run.setup, run.engine)).values()
    return sorted(map(_settled_release, releases), key=release_order)


def merged(parts: Sequence[TargetResult]) -> TargetResult:
    """The entries that several matrices have for one setup, as one, with the oldest day."""
    rows = rows_in(parts)
    counted = {row: [part for part in parts if part.drilled(row)] for row in rows}
    engines = {part.engine for part in parts if part.engine}
    recipes = {part.recipe for part in parts if part.recipe}
    objection = ""
    if len(engines) > 1:
        objection = f"the runs had different engines: {', '.join(sorted(engines))}"
    elif any(other_recipe(*pair) for pair in combinations(recipes, 2)):
        objection = "the runs had different target files"
    # A run that never got as far as installing it has no say.
    installed = (p for p in parts if p.as_of or any(c.value is not None for c in p.cells.values()))
    whole = replace(
        parts[0],
        rows=rows,
        observed_on=min(part.observed_on for part in parts),
        as_of=_only({part.as_of for part in installed}),
        engine=_only(engines) or None,
        recipe=_only({recipe for recipe in recipes if not is_old(recipe)} or recipes),
        image=max(part.image for part in parts),
        licence=max(part.licence for part in parts),
        terms=max(part.terms for part in parts),
        note_sources={note: file for part in parts for note, file in part.note_sources.items()},
        run_arguments=max((p.run_arguments for p in parts), key=lambda it: (len(it), it)),
        aliases=tuple(sorted({alias for part in parts for alias in part.aliases})),
    )
    return _folded(whole, parts, counted, objection)


def _settled_release(runs: Sequence[TargetResult]) -> TargetResult:
    """Each row keeps its own days, and the row that was seen longest ago speaks for the whole."""
    if len(runs) == 1:
        return runs[0]
    rows = sorted({row for run in runs for row in run.row_names if run.drilled(row)})
    counted = {row: runs_behind(runs, row) for row in rows}
    used = [run for behind in counted.values() for run in behind] or runs
    latest = max(used, key=lambda run: (run.observed_on, run.observed_at, run.recipe))
    days = {
        row: (max(run.observed_on for run in behind), max(run.as_of for run in behind))
        for row, behind in counted.items()
    }
    whole = replace(
        latest,
        absent_by={},
        observed_on=min((day for day, _ in days.values()), default=latest.observed_on),
        as_of=min((day for _, day in days.values()), default=""),
        row_days=days,
    )
    return _folded(whole, used, counted)


def _folded(
    whole: TargetResult,
    runs: Sequence[TargetResult],
    counted: Mapping[str, Sequence[TargetResult]],
    objection: str = "",
) -> TargetResult:
    """`whole`, with what the runs that count for each row saw. An objection disputes each cell."""
    cells, absent, not_offered = {}, {}, {}
    for row, behind in counted.items():
        seen = [run.cells[row] for run in behind if row in run.cells]
        whys = [run.not_applicable[row] for run in behind if row in run.not_applicable]
        lacks = [run.not_offered[row] for run in behind if row in run.not_offered]
        observed = any(cell.value is not None or cell.disputed for cell in seen)
        if lacks and not observed:
            not_offered[row] = min(lacks)
        elif whys and not observed:
            absent[row] = min(whys)
        elif seen:
            clash = reasons.OBSERVED_AND_ABSENT if whys or lacks else ""
            cells[row] = merged_cell(seen, objection or clash)
    found = {run.resumes for run in runs}
    whole = replace(
        whole,
        cells=cells,
        not_applicable=absent,
        not_offered=not_offered,
        isolation=weakest_isolation(run.isolation for run in runs),
        resumes=next((fact for fact in (Resumes.AT_TIMES, Resumes.NEVER) if fact in found), None),
        notes=tuple(sorted({note for run in runs for note in run.notes})),
    )
    return without_contradictions(whole)


def _only(values: set[str]) -> str:
    return next(iter(values)) if len(values) == 1 else ""


def release_order(result: TargetResult) -> tuple[object, ...]:
    """A result's sort key: by target, then by version, then by its engine's version."""
    engine = order((result.engine or "").rpartition(" ")[2])
    return result.id, result.surface, order(result.version), engine, result.setup


def runs_behind(runs: Sequence[TargetResult], row: str) -> list[TargetResult]:
    """Of a store's runs of one release, those that count for a row."""
    seen = [run for run in runs if run.drilled(row)]
    last = max(((run.observed_on, run.observed_at) for run in seen), default=None)
    latest = [run for run in seen if (run.observed_on, run.observed_at) == last]
    recipes, drills = {run.recipe for run in latest}, {drill_of(run, row) for run in latest}
    return [run for run in seen if run.recipe in recipes and drill_of(run, row) in drills]


def drill_of(run: TargetResult, row: str) -> str:
    return run.cells[row].drill if row in run.cells else run.absent_by.get(row, "")


def is_old(mark: str) -> bool:
    """Whether a recipe or a drill's mark is of format 1, which had digests of source code."""
    return bool(re.fullmatch(r"[0-9a-f]{12}", mark))


def other_recipe(one: str, other: str) -> bool:
    """Whether two target files are known to differ. Those of two formats cannot be compared."""
    return bool(one and other) and is_old(one) == is_old(other) and one != other


def contradicted_rows(target: TargetResult) -> list[str]:
    """The rows whose results were luck, because the agent resumes only at times.

    A replay shows nothing about luck: what it holds depends on the length of the conversation.
    Through a gateway, any row about a restore may rest on one.
    """
    known = {row: cell.value for row, cell in target.cells.items() if cell.value}
    others = {"replay", "native"} if target.surface in ACP_SURFACES else {"replay"}
    restored = not target.through and any(row in known for row in RESTORES)
    came_back = restored or {*ROWS["resume"].words_in(known.get("resume"))} - others
    if target.resumes is Resumes.AT_TIMES or (came_back and target.resumes is Resumes.NEVER):
        offered = (row for row in REST_ON_A_RESUME if row not in target.not_offered)
        return list(filter(target.drilled, offered))
    return []


def without_contradictions(target: TargetResult) -> TargetResult:
    """Drills that rest on one fact must agree about it, as the repeats of one drill must."""
    rows, cells = contradicted_rows(target), dict(target.cells)
    for row in rows:
        cell, reason = cells.get(row, Cell(None)), reasons.RESUMES_AT_TIMES
        cells[row] = replace(cell, value=None, reason=reason, untried=(), disputed=True)
    absent = {row: why for row, why in target.not_applicable.items() if row not in rows}
    resumes = Resumes.AT_TIMES if rows else target.resumes
    return replace(target, cells=cells, not_applicable=absent, resumes=resumes)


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
    """What the runs that could tell have in common. With an objection, it is unknown."""
    seen = sorted(seen, key=_precedence)
    known = [cell for cell in seen if cell.value is not None] or seen
    value, tally = _common([cell.value for cell in known], unknown_counts=False)
    reason = tally and reasons.RUNS_DISAGREED.format(count=len(known), tally=tally)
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
            seen = [
                grid[mode].get(command) if mode in grid else reasons.NO_SUCH_MODE for grid in grids
            ]
            distinct = set(seen) if unknown_counts else set(seen) - {None}
            if len(distinct) > 1:
                tally = _tally(seen)
                tallies.append(
                    reasons.IN_MODE_TALLY.format(command=command, mode=mode, tally=tally)
                )
            outcomes[command] = (
                distinct.pop() if len(distinct) == 1 and reasons.NO_SUCH_MODE not in seen else None
            )
    more = [reasons.AND_MORE.format(count=len(tallies) - 3)] if len(tallies) > 3 else []
    return common, "; ".join(tallies[:3] + more)


def _tally(values: Sequence[Value | None]) -> str:
    return ", ".join(describe(value).replace(", ", "+") for value in values)
