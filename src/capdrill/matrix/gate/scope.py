"""What a gate is about: the targets, rows, values and claims that it requires.

The policy's targets are required. Without any, those that the claims speak of are. Without claims,
all are. Which versions of them are judged is in `releases`.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from capdrill.claims.claim import HANDSHAKE, ClaimSheet
from capdrill.matrix.gate.policy import Need, Policy, RequiredTarget, RequiredValue
from capdrill.matrix.judged_claims import claims_about, speaks_of, with_claims
from capdrill.matrix.selection import selects
from capdrill.truth.records import JudgedClaim, TargetResult
from capdrill.truth.rows import ROWS

# A claim about either row of such a pair is judged by both.
_READ_TOGETHER = [{row.name, row.traits.read_with} for row in ROWS.values() if row.traits.read_with]


@dataclass(frozen=True)
class Scope:
    policy: Policy
    sheets: Sequence[ClaimSheet]
    # Whether there is a baseline.
    compares: bool = False

    def names(self, target: TargetResult) -> bool:
        """Whether the gate reports on this target, be it required or only claimed."""
        return self.requires(target) or any(sheet.agent == target.id for sheet in self.sheets)

    def split(self, target: TargetResult) -> tuple[TargetResult, TargetResult]:
        """The target twice: with the claims that the verdict is about, and with the others.

        The verdict is about the claims that were given. If none were, it is about those that the
        matrix holds, within the policy's targets and rows. A handshake counts only in a row that
        is required.
        """
        given = {claim.source for claim in claims_about(target, self.sheets)}
        rows, required = self.rows(target, target.cells), self.rows(target, self.asked_of(target))

        def is_asked(row: str, claim: JudgedClaim) -> bool:
            if self.sheets:
                return claim.source in given
            return row in (required if claim.source == HANDSHAKE else rows)

        judged = with_claims(target, self.sheets) if self.sheets else target
        return _keeping(judged, is_asked), _keeping(judged, lambda *said: not is_asked(*said))

    def requires(self, target: TargetResult) -> bool:
        if self.policy.targets:
            return bool(self._entries(target))
        return not self.sheets or any(speaks_of(sheet, target) for sheet in self.sheets)

    def values(self, target: TargetResult) -> list[RequiredValue]:
        """A target's own required values take the place of the policy's, row by row."""
        if not self.requires(target):
            return []
        found = []
        for own in [each.values for each in self._entries(target)] or [()]:
            replaced = {value.row for value in own}
            found += [*own, *(each for each in self.policy.values if each.row not in replaced)]
        return [value for value in dict.fromkeys(found) if value.need is not Need.NOTHING]

    def asked_of(self, target: TargetResult, elsewhere: Collection[str] = ()) -> set[str]:
        """The rows that the question is about. `elsewhere` has those of its other versions."""
        if self.compares:
            return {*target.cells, *elsewhere}
        claimed = self._claimed(target)
        if self.values(target) or (self.sheets and not self.policy.targets):
            return claimed & target.cells.keys()
        return {*target.cells, *(() if claimed else elsewhere)}

    def rows(self, target: TargetResult, seen: Collection[str]) -> set[str]:
        """The required rows, which are `seen` unless the policy lists some."""
        if not self.requires(target):
            return set()
        lists = [each.rows for each in self._entries(target)] or [()]
        rows = {row for rows in lists for row in rows or self.policy.rows or seen}
        return rows | {value.row for value in self.values(target)}

    def checked(self, target: TargetResult) -> set[str]:
        """The rows of its cells that are required, claimed, or compared with a baseline."""
        required = self.rows(target, self.asked_of(target))
        cells = target.cells.items()
        return {row for row, cell in cells if self.compares or cell.claims or row in required}

    def needed(self, target: TargetResult, elsewhere: Collection[str]) -> set[str]:
        """All the rows that the verdict on a target would rest on, if it had them."""
        claimed = self._claimed(target)
        rows = self.rows(target, self.asked_of(target, elsewhere) | claimed)
        return rows.union(*(pair for pair in _READ_TOGETHER if pair & rows & claimed))

    def _claimed(self, target: TargetResult) -> set[str]:
        return {claim.row for claim in claims_about(target, self.sheets)}

    def _entries(self, target: TargetResult) -> list[RequiredTarget]:
        return [each for each in self.policy.targets if selects(each.target, target)]


def _keeping(target: TargetResult, keeps: Callable[[str, JudgedClaim], bool]) -> TargetResult:
    cells = {
        row: replace(cell, claims=tuple(claim for claim in cell.claims if keeps(row, claim)))
        for row, cell in target.cells.items()
    }
    return replace(target, cells=cells)
