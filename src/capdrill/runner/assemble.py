"""Builds a target's entry from the planned tasks, so a task that never came back is unknown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core.claims import ClaimSheet
from capdrill.core.history import Json, dig
from capdrill.core.names import UNKNOWN_VERSION
from capdrill.core.untrusted import one_line
from capdrill.inputs.claims import handshake_claims
from capdrill.results.coherence import without_contradictions
from capdrill.results.judging import with_claims
from capdrill.results.matrix import Cell, TargetResult
from capdrill.results.merge import agree
from capdrill.runner.job import DEFAULT_SWAP, Options
from capdrill.runner.outcome import Outcome
from capdrill.runner.suite import all_drills
from capdrill.system.fingerprint import digest
from capdrill.targets.spec import Setup


def assemble(
    setup: Setup,
    outcomes: Sequence[Outcome],
    machine: Mapping[str, Json],
    options: Options,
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
        isolation=str(options.isolation),
        image=options.image or "",
        platform=facts["platform"],
        root=facts["root"],
        observed_on=min(outcome.observed_on for outcome in outcomes),
        licence=setup.target.licence,
        terms=setup.target.terms,
        recipe=recipe_of(setup),
        aliases=setup.target.aliases if setup.target.path else (),
    )
    cells, absent = _cells(outcomes, f"evidence/{setup.slug(entry.version)}", options)
    if any(outcome.facts and outcome.facts != facts for outcome in outcomes):
        cells = dict.fromkeys(cells, Cell(None, "its drills met different versions of it"))
    claims = handshake_claims(handshake) if handshake else ()
    entry = without_contradictions(replace(entry, cells=cells, not_applicable=absent))
    return with_claims(entry, sheets, claims)


def recipe_of(setup: Setup) -> str:
    """A fake's command line has this machine's paths, and adds nothing to its configuration."""
    return digest(setup.config)[:12] if setup.target.kind == "fake" else setup.recipe


def _drill_digests(options: Options) -> dict[str, str]:
    """With another second agent it is another drill, and a change is not the first agent's."""
    digests = {drill.name: drill.digest for drill in all_drills()}
    swap_with = None if options.swap_with == DEFAULT_SWAP else options.swap_with
    for name, agent in (("swap-back", swap_with), ("upgrade", options.upgrade_from)):
        if agent:
            digests[name] = digest([digests[name], Path(agent).name])[:12]
    return digests


def _cells(
    outcomes: Sequence[Outcome], folder: str, options: Options
) -> tuple[dict[str, Cell], dict[str, str]]:
    digests = _drill_digests(options)
    repeats: dict[str, list[Cell]] = defaultdict(list)
    applies: set[str] = set()
    for outcome in outcomes:
        evidence = f"{folder}/{outcome.task.folder}" if outcome.facts else ""
        drill = digests[outcome.task.drill]
        for seen in outcome.evidence.observations:
            cell = Cell(seen.value, seen.reason, (), evidence, drill, seen.untried)
            repeats[seen.row].append(cell)
            if seen.applies:
                applies.add(seen.row)
    cells = {row: agree(runs) for row, runs in repeats.items() if row in applies}
    return cells, {row: runs[0].reason for row, runs in repeats.items() if row not in applies}
