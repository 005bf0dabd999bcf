"""Several matrices made into one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count, islice

from capdrill.core.errors import InputError
from capdrill.matrix.judged_claims import rejudged
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.revisions import is_old, other_recipe
from capdrill.truth.agreement import OBSERVED_AND_ABSENT, merged_cell
from capdrill.truth.coherence import contradicted_rows, without_contradictions
from capdrill.truth.records import Cell, Resumes, TargetResult, rows_in
from capdrill.truth.rows import Shape
from capdrill.truth.vocabulary import weakest_isolation

_WORST_FIRST = (Resumes.AT_TIMES, Resumes.NEVER)


@dataclass(frozen=True)
class Conflict:
    target: str
    platform: str
    row: str
    reason: str


@dataclass(frozen=True)
class Merged:
    matrix: Matrix
    conflicts: tuple[Conflict, ...]


def check_shards(matrices: Sequence[Matrix]) -> None:
    """Refuse an incomplete run. Its missing cells would look as if nobody had asked for them."""
    present: dict[tuple[int, str], set[int]] = defaultdict(set)
    for matrix in matrices:
        if matrix.shard:
            for platform in {target.platform for target in matrix.targets} or {""}:
                present[matrix.shard[1], platform].add(matrix.shard[0])
    for (total, platform), found in sorted(present.items()):
        # A shard that was left without a drill has no platform, and fits any.
        found = found.union(
            *(
                more
                for (n, other), more in present.items()
                if n == total and "" in (platform, other)
            )
        )
        if len(found) < total:
            missing = list(islice((f"{n}/{total}" for n in count(1) if n not in found), 10))
            listed = ", ".join(missing[: total - len(found)])
            raise InputError(f"missing shard {listed}{platform and f' of {platform}'}")


def merge(matrices: Sequence[Matrix]) -> Merged:
    """Results of one setup become one target. Other setups, platforms among them, stay apart."""
    _require_like_rows([target for matrix in matrices for target in matrix.targets])
    by_setup = defaultdict(list)
    for matrix in matrices:
        for target in matrix.targets:
            by_setup[target.setup].append(target)
    targets, conflicts = [], []
    for _, parts in sorted(by_setup.items()):
        target, rows = _merged_target(parts) if len(parts) > 1 else (parts[0], [])
        target, lost = _completed(target, parts)
        targets.append(target)
        rows += lost
        conflicts += [
            Conflict(target.label, target.platform, row, target.cells[row].reason) for row in rows
        ]
    return Merged(Matrix.of(targets), tuple(conflicts))


def _require_like_rows(targets: Sequence[TargetResult]) -> None:
    shapes: dict[str, Shape] = {}
    for target in targets:
        for name in (name for name, cell in target.cells.items() if cell.value is not None):
            if (shape := shapes.setdefault(name, target.rows[name].shape)) != target.rows[
                name
            ].shape:
                both = " in one matrix, and ".join(sorted([shape, target.rows[name].shape]))
                raise InputError(f"the row {name} has the shape {both} in another")


def _completed(
    target: TargetResult, parts: Sequence[TargetResult]
) -> tuple[TargetResult, list[str]]:
    """The target, and the rows that no shard brought: say, one machine met a newer `@latest`."""
    expected = {row for part in parts for row in part.in_other_shards}
    lost = sorted(expected - {*target.cells, *target.not_applicable})
    unknown = dict.fromkeys(lost, Cell(None, "its shard drilled another version or setup"))
    return replace(target, cells={**target.cells, **unknown}, in_other_shards=()), lost


def _merged_target(parts: Sequence[TargetResult]) -> tuple[TargetResult, list[str]]:
    """The target, and its rows that are in conflict."""
    absent = dict(sorted(pair for part in parts for pair in part.not_applicable.items()))
    rows, mixed, cells = rows_in(parts), _mixture(parts), {}
    for row in rows:
        seen = [part.cells[row] for part in parts if row in part.cells]
        observed = any(cell.value is not None or cell.disputed for cell in seen)
        if observed or (seen and row not in absent):
            cells[row] = merged_cell(seen, mixed or (OBSERVED_AND_ABSENT if row in absent else ""))
    target = replace(
        _merged_setup(parts),
        cells=cells,
        not_applicable={row: why for row, why in absent.items() if row not in cells},
        rows=rows,
    )
    conflicts = [row for row, cell in cells.items() if cell.disputed]
    conflicts += [row for row in contradicted_rows(target) if row not in conflicts]
    # auto_run is judged in the initial mode, which another shard may have found.
    return rejudged(without_contradictions(target)), conflicts


def _mixture(parts: Sequence[TargetResult]) -> str:
    """A fact holds for one engine and one configuration, and an entry has room for only one."""
    if len(engines := sorted({part.engine for part in parts if part.engine})) > 1:
        return f"the runs had different engines: {', '.join(engines)}"
    if any(other_recipe(one.recipe, other.recipe) for one, other in combinations(parts, 2)):
        return "the runs had different target files"
    return ""


def _merged_setup(parts: Sequence[TargetResult]) -> TargetResult:
    """The weakest isolation and the oldest day speak for all."""
    engines = {part.engine for part in parts if part.engine}
    recipes = {part.recipe for part in parts if part.recipe}
    recipes = {recipe for recipe in recipes if not is_old(recipe)} or recipes
    # A run that never got as far as installing it has no say.
    days = {p.as_of for p in parts if p.as_of or any(c.value is not None for c in p.cells.values())}
    return replace(
        parts[0],
        as_of=days.pop() if len(days) == 1 else "",
        engine=engines.pop() if len(engines) == 1 else None,
        recipe=recipes.pop() if len(recipes) == 1 else "",
        isolation=weakest_isolation(part.isolation for part in parts),
        image=max(part.image for part in parts),
        observed_on=min(part.observed_on for part in parts),
        licence=max(part.licence for part in parts),
        terms=max(part.terms for part in parts),
        resumes=next((one for one in _WORST_FIRST if any(p.resumes is one for p in parts)), None),
        notes=tuple(sorted({note for part in parts for note in part.notes})),
        note_sources={note: file for part in parts for note, file in part.note_sources.items()},
        run_arguments=max((p.run_arguments for p in parts), key=lambda it: (len(it), it)),
        aliases=tuple(sorted({alias for part in parts for alias in part.aliases})),
    )
