"""Why a required target or cell cannot be relied on, and whether it has the required values."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from capdrill.claims.verdicts import is_promise
from capdrill.matrix.decision import Finding, Kind
from capdrill.matrix.policy import Policy
from capdrill.matrix.release import Release
from capdrill.matrix.scope import Scope
from capdrill.truth.records import TargetResult, Verdict


def doubts_about(
    release: Release, old: TargetResult | None, scope: Scope, today: date
) -> Iterator[Finding]:
    """`old` is the same target in the baseline."""
    target = release.target
    yield from _staleness(release, scope.policy, today)
    asked = scope.asked_of(target, release.elsewhere)
    rows = scope.rows(target, {*asked, *(old.cells if old else ())})
    if not target.cells and rows.isdisjoint(release.lacking):
        says = "this version was never drilled" if release.lacking else "it has no cells"
        yield Finding(Kind.MISSING, says, target)
    for row in sorted(rows - (target.not_applicable.keys() - target.cells.keys())):
        if row in target.cells:
            yield from _doubts(target, row, old)
        else:
            yield Finding(Kind.MISSING, release.lacking.get(row, "it was not drilled"), target, row)
    if not (scope.compares or scope.policy.targets or scope.policy.rows):
        for row in sorted(target.cells.keys() - rows):
            if target.cells[row].has_unknown:
                yield Finding(Kind.NOTE, "it is unknown, and no claim needs it", target, row)


def _staleness(release: Release, policy: Policy, today: date) -> Iterator[Finding]:
    """One finding says it: that of the oldest result."""
    for dated in sorted(release.dates, key=lambda each: (bool(each.advice), each.day)):
        limit = sys.maxsize if dated.lasts and not policy.states_age else policy.max_age_days
        if why := replace(release.target, observed_on=dated.day).outdated(today, limit):
            says = f"{dated.what} on {dated.day}, {why}{dated.advice}"
            yield Finding(Kind.STALE, says, release.target)
            return


def _doubts(target: TargetResult, row: str, old: TargetResult | None) -> Iterator[Finding]:
    cell = target.cells[row]
    before = old.cells[row].value if old and row in old.cells else None
    untried = [way for way in cell.untried if isinstance(before, list) and way in before]
    promises = tuple(
        claim
        for claim in cell.claims
        if claim.verdict is Verdict.UNKNOWN and is_promise(target.rows[row], claim.value)
    )
    if cell.has_unknown:
        yield Finding(Kind.UNKNOWN, cell.reason or "no reason was recorded", target, row)
    elif promises:
        yield Finding(Kind.UNKNOWN, "a claim could not be judged", target, row, promises)
    elif untried:
        says = f"{', '.join(untried)} worked in the baseline, but could not be tried"
        yield Finding(Kind.UNKNOWN, says, target, row)


def unmet(target: TargetResult, scope: Scope) -> Iterator[Finding]:
    """A required cell that is missing or has no value is a finding of `doubts_about`."""
    for demand in scope.demands(target):
        row, cell = demand.row, target.cells.get(demand.row)
        asks = f"the policy requires {demand} ({demand.source})"
        if cell and cell.value is not None:
            met, why = demand.judged_on(cell)
            if not met:
                kind = Kind.UNKNOWN if met is None else Kind.UNMET
                yield Finding(kind, f"{asks}, but {why}", target, row)
        elif not cell and row in target.not_applicable:
            says = f"{asks}, but the row does not apply: {target.not_applicable[row]}"
            yield Finding(Kind.UNKNOWN, says, target, row)
