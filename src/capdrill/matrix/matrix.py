"""A matrix with one entry for each setup, in order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import Selector
from capdrill.truth.records import TargetResult, rows_in, surfaces_in
from capdrill.truth.rows import Row
from capdrill.truth.table import HEADLINE
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import DEFAULT_PROFILE

# A run of so few rows is printed whole; a longer one, by its headline rows.
FEW_ROWS = 2 * len(HEADLINE)


@dataclass(frozen=True)
class Matrix:
    targets: tuple[TargetResult, ...]
    # (I, N) when this is shard I of N of a run, counted from 1.
    shard: tuple[int, int] | None = None

    @classmethod
    def of(cls, targets: Iterable[TargetResult], shard: tuple[int, int] | None = None) -> "Matrix":
        return cls(tuple(sorted(targets, key=_place)), shard)

    @cached_property
    def rows(self) -> dict[str, Row]:
        return rows_in(self.targets)

    def find(self, text: str) -> TargetResult:
        """The one target that a name selects. Left-out parts prefer their defaults."""
        selector = Selector.parse(text, surfaces_in(self.targets))
        found = [target for target in self.targets if selector.matches(target)]
        if not found:
            namesakes = [target.label for target in self.targets if target.id == selector.name]
            known = namesakes or {target.id for target in self.targets}
            hint = (
                suggestion(text if namesakes else selector.name, known) if known else "It is empty."
            )
            raise InputError(f"the matrix has no target {text!r}. {hint}")
        found = [target for target in found if target.surface == "acp"] or found
        found = [target for target in found if target.profile == DEFAULT_PROFILE] or found
        if len(found) > 1:
            labels = [f"{target.label} on {target.platform}" for target in found]
            raise InputError(f"{text!r} could be any of: {', '.join(labels)}")
        return found[0]


def _place(target: TargetResult) -> tuple[object, ...]:
    return target.id, target.surface, order(target.version), target.setup
