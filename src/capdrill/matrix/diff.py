"""What differs between older and newer results, whose change it is, and how much it matters.

Each newer target is paired with an older one, and each pair is compared row by row. A value against
an unknown is a change of coverage, and never drift.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json, dig
from capdrill.matrix.judged_claims import source_file
from capdrill.truth.folding import is_old, other_recipe
from capdrill.truth.lineage import Lineage
from capdrill.truth.records import Cell, JudgedClaim, TargetResult, Verdict, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, Grid, Row
from capdrill.truth.versions import Order, order

# What a side of a change holds when it has no value. None stands for unknown.
NOT_DRILLED = "not drilled"
NOT_APPLICABLE = "not applicable"
NOT_OFFERED = "not offered"
_COMMANDS = ROWS["auto_run"]
_WHEN = {False: "before", True: "after"}


class Cause(StrEnum):
    AGENT = "agent"
    SETUP = "setup"
    CLAIM = "claim"
    COVERAGE = "coverage"


class Rank(StrEnum):
    LESS_SAFE = "less_safe"
    LOST = "lost"
    GAINED = "gained"
    OTHER = "other"


@dataclass(frozen=True)
class Pair:
    old: TargetResult
    new: TargetResult

    @property
    def agent_changes(self) -> list[str]:
        """How the agents differ. Another version has another day as a matter of course."""
        old, new = (each.as_of or "the day of the install" for each in (self.old, self.new))
        days = [f"dependencies as of {old} -> {new}"] if old != new else []
        return self._differences("version", "engine") or days

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return rows_in([self.old, self.new])

    def meaning_of(self, row: str) -> Row:
        return self._rows[row]

    def setup_changes(self, row: str) -> list[str]:
        old, new = self.old.cells.get(row), self.new.cells.get(row)
        recipes = self.old.recipe, self.new.recipe
        incomparable = all(recipes) and is_old(recipes[0]) != is_old(recipes[1])
        found = {
            "the drill": old and new and other_drill(old.drill, new.drill),
            "the row": old and new and self.old.rows[row].shape is not self.new.rows[row].shape,
            "the target file": other_recipe(*recipes),
            "perhaps the target file": incomparable and not self.agent_changes,
        }
        edited = [name for name, differs in found.items() if differs]
        fields = "through", "platform", "isolation", "image", "root", "model"
        return edited + self._differences(*fields)

    def _differences(self, *fields: str) -> list[str]:
        values = [(field, getattr(self.old, field), getattr(self.new, field)) for field in fields]
        return [f"{field} {old} -> {new}" for field, old, new in values if _differ(old, new)]


@dataclass(frozen=True)
class Change:
    pair: Pair
    row: str
    cause: Cause
    rank: Rank
    before: Json
    after: Json
    # The part of the cell: a mode and a command of auto_run, a way, or the file of a claim.
    part: tuple[str, ...] = ()

    @property
    def is_drift(self) -> bool:
        return self.cause in (Cause.AGENT, Cause.SETUP)

    @property
    def became_unknown(self) -> bool:
        return self.cause is Cause.COVERAGE and self.after is None


@dataclass(frozen=True)
class Diff:
    pairs: tuple[Pair, ...]
    # By cause, then by rank.
    changes: tuple[Change, ...]
    only_old: tuple[TargetResult, ...]
    only_new: tuple[TargetResult, ...]

    @property
    def cells_compared(self) -> int:
        return sum(
            cell.value is not None and pair.old.cells.get(row, Cell(None)).value is not None
            for pair in self.pairs
            for row, cell in pair.new.cells.items()
        )

    @property
    def exit(self) -> Exit:
        if any(change.is_drift or change.rank is Rank.LESS_SAFE for change in self.changes):
            return Exit.BROKEN
        if not self.cells_compared or any(change.became_unknown for change in self.changes):
            return Exit.UNKNOWN
        return Exit.OK


def diff(old: Results, new: Results) -> Diff:
    """Where `new` has a past, its newest results count. Where `old` has, their counterparts do."""
    before, after = old.targets, new.newest().targets
    if old.sparse:
        before = Results.of(it for each in old.lineages() for it in _stand_ins(each, after)).targets
    pairs = _pair_up(before, after)
    rows = rows_in([*before, *after])
    changes = [change for pair in pairs for row in rows for change in row_changes(pair, row)]
    causes, ranks = list(Cause), list(Rank)
    changes.sort(key=lambda change: (causes.index(change.cause), ranks.index(change.rank)))
    return Diff(
        tuple(pairs),
        tuple(changes),
        tuple(_unpaired(before, (pair.old for pair in pairs))),
        tuple(_unpaired(after, (pair.new for pair in pairs))),
    )


def counterparts(old: Lineage, targets: Iterable[TargetResult]) -> list[Pair]:
    """Each target of a lineage with its version there, else the nearest earlier, else the first."""
    versions, pairs = list(old.by_version), {}
    who = target_of(old.results[0])
    for target in (each for each in targets if target_of(each) == who):
        earlier = [each for each in versions if order(each) <= order(target.version)]
        engines = old.by_version[earlier[-1] if earlier else versions[0]]
        like = next((each for each in engines if each.engine == target.engine), engines[-1])
        pairs[like.version] = Pair(like, target)
    return list(pairs.values())


def _stand_ins(old: Lineage, targets: Iterable[TargetResult]) -> list[TargetResult]:
    return [pair.old for pair in counterparts(old, targets)] or [old.newest]


def _pair_up(old: Sequence[TargetResult], new: Sequence[TargetResult]) -> list[Pair]:
    """A pair is of one target. Another machine's result serves only if it is left over."""
    pairs = _nearest(old, new, lambda t: (*target_of(t), t.platform, t.model, t.root))
    spare_old = _unpaired(old, (pair.old for pair in pairs))
    spare_new = _unpaired(new, (pair.new for pair in pairs))
    pairs += _nearest(spare_old, spare_new, target_of)
    return sorted(pairs, key=lambda pair: pair.new.setup)


def _unpaired(
    targets: Iterable[TargetResult], paired: Iterable[TargetResult]
) -> list[TargetResult]:
    taken = {target.setup for target in paired}
    return [target for target in targets if target.setup not in taken]


def _nearest(
    old: Sequence[TargetResult], new: Sequence[TargetResult], key: Callable[[TargetResult], object]
) -> list[Pair]:
    """Each new target with the same version, else the last one before it, else the first."""
    groups = defaultdict(list)
    for target in sorted(old, key=_version_order):
        groups[key(target)].append(target)
    pairs = []
    for target in new:
        if group := groups.get(key(target)):
            at = bisect_right(group, _version_order(target), key=_version_order)
            pairs.append(Pair(group[max(at - 1, 0)], target))
    return pairs


def target_of(target: TargetResult) -> tuple[str, ...]:
    """What the results of one target share, whatever their versions and their machine."""
    gateway = (target.through.id, target.through.profile) if target.through else ()
    return target.id, target.surface, target.profile, target.kind, *gateway


def _version_order(target: TargetResult) -> tuple[Order, str, Order]:
    gateway = target.through.version if target.through else ""
    return order(target.version), target.version, order(gateway)


def _differ(old: object, new: object) -> bool:
    """A field that one matrix did not record is no evidence of a change."""
    return old != new and old not in (None, "") and new not in (None, "")


def drill_mark(name: str, revision: int, variant: str = "") -> str:
    """What a cell records of its drill, to tell a change of the drill from one of the agent."""
    return f"{name}@{revision}" + (variant and f" {variant}")


def other_drill(one: str, other: str) -> bool:
    """Whether two marks are known to differ. One of format 1 stands for a first revision."""
    if not (one and other):
        return False
    if is_old(one) != is_old(other):
        return not re.match(r"[^@]+@1( |$)", other if is_old(one) else one)
    return one != other


def row_changes(pair: Pair, row: str) -> Iterator[Change]:
    old, new = pair.old.cells.get(row), pair.new.cells.get(row)
    before, after = _side(pair.old, row), _side(pair.new, row)
    if before != after:
        if old and new and isinstance(before, dict) and isinstance(after, dict):
            yield from _grid_changes(pair, row, before, after)
        elif old and new and isinstance(before, list) and isinstance(after, list):
            yield from _way_changes(pair, row, old, new)
        elif _is_known(before) and _is_known(after):
            rank = _rank(pair, row, before, after) if old and new else Rank.OTHER
            yield _drift(pair, row, Rank.LOST if after == NOT_OFFERED else rank, before, after)
        else:
            yield from _coverage(pair, row, before, after)
    if old and new:
        yield from _start_changes(pair, row, old, new)
    if old and new and old.claims != new.claims:
        yield from _claim_changes(pair, row, old, new)


def _side(target: TargetResult, row: str) -> Json:
    if cell := target.cells.get(row):
        return cell.value
    if row in target.not_offered:
        return NOT_OFFERED
    return NOT_APPLICABLE if row in target.not_applicable else NOT_DRILLED


def _is_known(side: Json) -> bool:
    return side not in (None, NOT_DRILLED)


def _drift(pair: Pair, row: str, rank: Rank, before: Json, after: Json, *part: str) -> Change:
    cause = Cause.SETUP if pair.setup_changes(row) else Cause.AGENT
    return Change(pair, row, cause, rank, before, after, part)


def _coverage(pair: Pair, row: str, before: Json, after: Json, *part: str) -> Iterator[Change]:
    if _is_known(before) != _is_known(after):
        rank = Rank.LOST if _is_known(before) else Rank.GAINED
        yield Change(pair, row, Cause.COVERAGE, rank, before, after, part)


def _rank(pair: Pair, row: str, before: bool | str, after: bool | str) -> Rank:
    if row == _COMMANDS.traits.read_with:
        return Rank.LESS_SAFE if _starts_looser(pair) else Rank.OTHER
    meaning = pair.meaning_of(row)
    if meaning.is_better(after, before):
        return Rank.GAINED
    if after in meaning.hazards:
        return Rank.LESS_SAFE
    return Rank.LOST if meaning.is_better(before, after) else Rank.OTHER


def _starts_looser(pair: Pair) -> bool:
    """Whether a new session now gives some command more leeway."""
    old, new = _initial_outcomes(pair.old), _initial_outcomes(pair.new)
    grid = pair.meaning_of(_COMMANDS.name)
    return any(grid.is_better(outcome, new.get(command)) for command, outcome in old.items())


def _initial_outcomes(target: TargetResult) -> dict[str, str | None]:
    grid = _side(target, _COMMANDS.name)
    return grid.get(target.initial_mode, {}) if isinstance(grid, dict) else {}


def _grid_changes(pair: Pair, row: str, old: Grid, new: Grid) -> Iterator[Change]:
    for mode in sorted(old.keys() | new.keys()):
        if mode not in new:
            yield _drift(pair, row, Rank.LOST, "offered", NOT_OFFERED, mode)
        elif mode not in old:
            yield _drift(pair, row, Rank.GAINED, NOT_OFFERED, "offered", mode)
        else:
            for command in sorted(old[mode].keys() | new[mode].keys()):
                before, after = (side[mode].get(command, NOT_DRILLED) for side in (old, new))
                if not (_is_known(before) and _is_known(after)):
                    yield from _coverage(pair, row, before, after, mode, command)
                elif before != after:
                    looser = pair.meaning_of(row).is_better(before, after)
                    rank = Rank.LESS_SAFE if looser else Rank.OTHER
                    yield _drift(pair, row, rank, before, after, mode, command)


def _start_changes(pair: Pair, row: str, old: Cell, new: Cell) -> Iterator[Change]:
    """A command that keeps its outcome may still get further than it did."""
    for mode, starts in sorted(new.started.items()):
        for command, now in sorted(starts.items()):
            outcome = dig(new.value, mode, command)
            before = dig(old.started, mode, command)
            if before is (not now) and dig(old.value, mode, command) == outcome:
                was, became = (f"{outcome} {_WHEN[it]} its start" for it in (before, now))
                rank = Rank.LESS_SAFE if now else Rank.OTHER
                yield _drift(pair, row, rank, was, became, mode, command)


def _way_changes(pair: Pair, row: str, old: Cell, new: Cell) -> Iterator[Change]:
    before, after = set(_side(pair.old, row)), set(_side(pair.new, row))
    for way in sorted((before - after) & set(new.untried)):
        yield from _coverage(pair, row, True, None, way)
    for way in sorted((after - before) & set(old.untried)):
        yield from _coverage(pair, row, None, True, way)
    gone, come = before - after - set(new.untried), after - before - set(old.untried)
    if gone or come:
        meaning = pair.meaning_of(row)
        worse, better = (come, gone) if meaning.burden else (gone, come)
        makeshift = {*meaning.traits.short_of_yes}
        rank = Rank.GAINED if better - makeshift else Rank.OTHER
        is_lost = worse - makeshift or (worse and not better)
        yield _drift(pair, row, Rank.LOST if is_lost else rank, old.value, new.value)


def _claim_changes(pair: Pair, row: str, old: Cell, new: Cell) -> Iterator[Change]:
    """A claim changes when its file says something else, not when it moves to another line."""
    was, now = _by_file(old), _by_file(new)
    for file in sorted(was.keys() | now.keys()):
        before, after = ([claim.said for claim in side.get(file, [])] for side in (was, now))
        if before != after:
            newly_false = _overclaims(now.get(file, [])) and not _overclaims(was.get(file, []))
            rank = Rank.LESS_SAFE if newly_false else Rank.OTHER
            yield Change(pair, row, Cause.CLAIM, rank, before, after, (file,))


def _by_file(cell: Cell) -> dict[str, list[JudgedClaim]]:
    claims: dict[str, list[JudgedClaim]] = {}
    for claim in cell.claims:
        claims.setdefault(source_file(claim.source), []).append(claim)
    return claims


def _overclaims(claims: list[JudgedClaim]) -> bool:
    return any(claim.verdict is Verdict.OVERCLAIMED for claim in claims)
