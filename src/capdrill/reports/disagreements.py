"""Where the surfaces of one agent give different answers: the adapter's doing, or the engine's?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from capdrill.reports import wording
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Grid, Shape
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import COMMAND_LINES, DEFAULT_MODE, label

# Each protocol has its own words for these ways, so only having none is a difference.
_BY_PROTOCOL = ("resume", "vendor_id", "steering")


@dataclass(frozen=True)
class Side:
    target: TargetResult
    value: str

    @property
    def engine(self) -> str:
        """With no adapter before it, the agent is its own engine."""
        return self.target.engine or f"{self.target.id} {self.target.version}"


@dataclass(frozen=True)
class Disagreement:
    agent: str
    row: str
    sides: tuple[Side, ...]

    def by_value(self) -> dict[str, str]:
        """Each value, with the surfaces that gave it and their engines."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for side in self.sides:
            found[side.value][side.engine].append(side.target.surface)
        return {
            value: "; ".join(f"{', '.join(names)} ({engine})" for engine, names in where.items())
            for value, where in found.items()
        }


def disagreements(targets: Iterable[TargetResult]) -> list[Disagreement]:
    """Among the newest version on each surface."""
    return [each for group in _siblings(targets).values() for each in _within([*group.values()])]


def disagreements_of(target: TargetResult, targets: Iterable[TargetResult]) -> list[Disagreement]:
    """Those in which this version takes a side."""
    group = _siblings(targets).get(_kinship(target), {}) | {target.surface: target}
    found = _within([*group.values()])
    return [each for each in found if any(side.target is target for side in each.sides)]


def _kinship(target: TargetResult) -> tuple[object, ...]:
    return target.id, target.profile, target.platform, target.root, target.kind, target.model


def _siblings(targets: Iterable[TargetResult]) -> dict[object, dict[str, TargetResult]]:
    groups: dict[object, dict[str, TargetResult]] = defaultdict(dict)
    for target in targets:
        group = groups[_kinship(target)]
        known = group.setdefault(target.surface, target)
        if order(target.version) > order(known.version):
            group[target.surface] = target
    return groups


def _within(group: Sequence[TargetResult]) -> Iterator[Disagreement]:
    for row in wording.rows_of(group) if len(group) > 1 else ():
        known = [each for each in group if row in each.cells and each.cells[row].value is not None]
        if any(_differ(row, *pair) for pair in combinations(known, 2)):
            sides = tuple(Side(each, wording.value_text(each.cells[row])) for each in known)
            yield Disagreement(label(group[0].id, None, None, group[0].profile), row, sides)


def _differ(row: str, one: TargetResult, other: TargetResult) -> bool:
    first, second = one.cells[row], other.cells[row]
    if isinstance(first.value, dict) and isinstance(second.value, dict):
        ours, theirs = _ran(one, first.value), _ran(other, second.value)
        return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())
    if isinstance(first.value, list) and isinstance(second.value, list):
        untried = {*first.untried, *second.untried}
        if row in _BY_PROTOCOL:
            lacking = [cell for cell in (first, second) if not cell.value]
            return len(lacking) == 1 and not lacking[0].untried
        return bool((set(first.value) ^ set(second.value)) - untried)
    # A mode's name is the protocol's own too.
    return one.rows[row].shape is not Shape.TEXT and first.value != second.value


def _ran(target: TargetResult, grid: Grid) -> dict[tuple[str, str], bool]:
    """A command line cannot ask, and its "default" is no mode's name."""
    return {
        (mode, command): outcome == "ran"
        for mode, outcomes in grid.items()
        if not (mode == DEFAULT_MODE and target.surface in COMMAND_LINES)
        for command, outcome in outcomes.items()
        if outcome is not None
    }
