"""Builds a target's entry from the planned tasks, so a task that never came back is unknown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core.claims import ClaimSheet
from capdrill.core.history import Json, dig
from capdrill.core.untrusted import one_line
from capdrill.inputs.claims import handshake_claims
from capdrill.results.judging import with_claims
from capdrill.results.matrix import Cell, TargetResult
from capdrill.results.merge import agree
from capdrill.runner.outcome import Outcome
from capdrill.runner.suite import all_drills
from capdrill.system.fingerprint import digest
from capdrill.system.local import UNKNOWN_VERSION
from capdrill.targets.spec import Setup

_SECOND_AGENT = {"swap-back": "--swap-with", "upgrade": "--upgrade-from"}


def assemble(
    setup: Setup,
    outcomes: Sequence[Outcome],
    machine: Mapping[str, Json],
    isolation: str,
    sheets: Sequence[ClaimSheet],
) -> TargetResult:
    facts = next((outcome.facts for outcome in outcomes if outcome.facts), machine)
    handshake = next((o.evidence.handshake for o in outcomes if o.evidence.handshake), {})
    version = (
        facts.get("version") or setup.version or (setup.install and setup.install.main.version)
    )
    if version in (None, UNKNOWN_VERSION):
        said = dig(handshake, "agentInfo", "version") or dig(handshake, "info", "version")
        version = one_line(str(said), 40) if said else UNKNOWN_VERSION
    entry = TargetResult(
        id=setup.target.id,
        surface=setup.surface,
        version=str(version),
        profile=setup.profile,
        engine=facts.get("engine"),
        kind=setup.target.kind,
        isolation=isolation,
        platform=facts["platform"],
        root=facts["root"],
        observed_on=min(outcome.observed_on for outcome in outcomes),
        licence=setup.target.licence,
        terms=setup.target.terms,
        recipe=recipe_of(setup),
    )
    cells, absent = _cells(outcomes, f"evidence/{setup.slug(entry.version)}")
    if any(outcome.facts and outcome.facts != facts for outcome in outcomes):
        cells = dict.fromkeys(cells, Cell(None, "its drills met different versions of it"))
    claims = handshake_claims(handshake) if handshake else ()
    return with_claims(replace(entry, cells=cells, not_applicable=absent), sheets, claims)


def recipe_of(setup: Setup) -> str:
    """A fake's command line has this machine's paths, and adds nothing to its configuration."""
    return digest(setup.config)[:12] if setup.target.kind == "fake" else setup.recipe


def _as_run(drill_digest: str, outcome: Outcome) -> str:
    """With another second agent it is another drill, and a change is not the first agent's."""
    flag, words = _SECOND_AGENT.get(outcome.task.drill), outcome.evidence.repeat
    if flag not in words:
        return drill_digest
    return digest([drill_digest, Path(words[words.index(flag) + 1]).name])[:12]


def _cells(outcomes: Sequence[Outcome], folder: str) -> tuple[dict[str, Cell], dict[str, str]]:
    digests = {drill.name: drill.digest for drill in all_drills()}
    repeats: dict[str, list[Cell]] = defaultdict(list)
    applies: set[str] = set()
    for outcome in outcomes:
        evidence = f"{folder}/{outcome.task.folder}" if outcome.facts else ""
        for seen in outcome.evidence.observations:
            drill = _as_run(digests[outcome.task.drill], outcome)
            cell = Cell(seen.value, seen.reason, (), evidence, drill, seen.untried)
            repeats[seen.row].append(cell)
            if seen.applies:
                applies.add(seen.row)
    cells = {row: agree(runs) for row, runs in repeats.items() if row in applies}
    return cells, {row: runs[0].reason for row, runs in repeats.items() if row not in applies}
