"""Which target of an older matrix each target of a newer one is compared with."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from capdrill.matrix.revisions import is_old, other_drill, other_recipe
from capdrill.truth.records import TargetResult, rows_in
from capdrill.truth.rows import Row
from capdrill.truth.versions import Order, order


@dataclass(frozen=True)
class Pair:
    old: TargetResult
    new: TargetResult

    @property
    def agent_changes(self) -> list[str]:
        """Another version has another day as a matter of course."""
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
        return edited + self._differences("platform", "isolation", "image", "root", "model")

    def _differences(self, *fields: str) -> list[str]:
        values = [(field, getattr(self.old, field), getattr(self.new, field)) for field in fields]
        return [f"{field} {old} -> {new}" for field, old, new in values if _differ(old, new)]


def pair_up(old: Sequence[TargetResult], new: Sequence[TargetResult]) -> list[Pair]:
    """Same agent, surface and profile. Another machine's result serves only if it is left over."""
    pairs = _nearest(old, new, lambda t: (*_agent(t), t.platform, t.model, t.root))
    spare_old = unpaired(old, (pair.old for pair in pairs))
    spare_new = unpaired(new, (pair.new for pair in pairs))
    pairs += _nearest(spare_old, spare_new, _agent)
    return sorted(pairs, key=lambda pair: pair.new.setup)


def unpaired(targets: Iterable[TargetResult], paired: Iterable[TargetResult]) -> list[TargetResult]:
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


def _agent(target: TargetResult) -> tuple[str, ...]:
    return target.id, target.surface, target.profile, target.kind


def _version_order(target: TargetResult) -> tuple[Order, str]:
    return order(target.version), target.version


def _differ(old: object, new: object) -> bool:
    """A field that one matrix did not record is no evidence of a change."""
    return old != new and old not in (None, "") and new not in (None, "")
