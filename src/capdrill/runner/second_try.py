"""An error may be the agent's rule, or a mishap. A value that rests on one must show twice."""

from collections.abc import Collection
from dataclasses import replace

from capdrill.core.observation import Observation, Proof
from capdrill.drill.declaration import Drill
from capdrill.drill.rig import Rig
from capdrill.runner.outcome import Outcome, tidy
from capdrill.truth.folding import agree
from capdrill.truth.records import Cell


def rows_resting_on_errors(drill: Drill, rig: Rig) -> list[str]:
    """A user's drill is left out, since its fixtures may not bear a second call."""
    errors = rig.world.log.errors
    if not (errors and drill.built_in) or drill.repeats_errors:
        return []

    def rests(seen: Observation) -> bool:
        if seen.value is None:
            return not (seen.applies or seen.never_resumes)
        return any((proof.event, proof.excerpt) in errors for proof in seen.proofs)

    return [row for row, seen in rig.observations.items() if rests(seen)]


def confirmed(first: Outcome, second: Outcome, rows: Collection[str]) -> Outcome:
    """The first try, whose evidence shows the error. A row stands if the second agrees with it."""
    pairs = zip(first.evidence.observations, second.evidence.observations, strict=True)
    observations = tuple(_compared(one, other) if one.row in rows else one for one, other in pairs)
    return replace(first, evidence=replace(first.evidence, observations=observations))


def _compared(one: Observation, other: Observation) -> Observation:
    if (one.value, one.applies) == (other.value, other.applies):
        again = Proof("A second try, in a new sandbox, gave the same")
        return replace(one, proofs=(*one.proofs, again)) if one.applies else one
    cell = agree([Cell(each.value, started=each.started) for each in (one, other)])
    causes = "".join(f" ({each.reason})" for each in (one, other) if each.value is None)
    reason = f"after an error of the agent's, {cell.reason or 'a second try differed'}{causes}"
    return replace(one, value=cell.value, reason=tidy(reason), applies=True, started=cell.started)
