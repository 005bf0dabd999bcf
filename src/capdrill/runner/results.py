"""The results of a target: its outcomes become the cells of its entry in the matrix.

Every planned task has an outcome, if only an unknown one. Repeats that disagree are unknown.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.claims.claim import ClaimSheet
from capdrill.claims.handshake import handshake_claims
from capdrill.core.jsondata import Json, dig
from capdrill.core.untrusted import one_line
from capdrill.drill.declaration import Drill
from capdrill.drill.suite import Suite
from capdrill.matrix.diff import drill_mark
from capdrill.matrix.judged_claims import with_claims
from capdrill.runner.job import DEFAULT_SWAP, RunOptions, run_arguments
from capdrill.runner.outcome import TaskOutcome
from capdrill.runner.plan import RunPlan
from capdrill.surfaces.kit import Can
from capdrill.targets.local import build_version
from capdrill.targets.spec import TargetSetup
from capdrill.truth.folding import agree, without_contradictions
from capdrill.truth.records import Cell, Resumes, TargetResult, Through
from capdrill.truth.vocabulary import UNKNOWN_VERSION


def planned_entry(
    planned: RunPlan,
    outcomes: Sequence[TaskOutcome],
    machine: Mapping[str, Json],
    options: RunOptions,
) -> TargetResult:
    """The entry of one agent of `capdrill run`, with notes on what the plan left out."""
    target = outcomes[0].task.target
    entry = assemble(
        planned.setups[target], outcomes, machine, options, planned.sheets, options.suite
    )
    if options.live:
        entry = replace(entry, model="live", isolation="none")
    notes = list(entry.notes)
    if entry.image:
        notes.append(f"drilled in the image {entry.image}")
    if "restore.upgrade" in entry.cells:
        notes.append(f"restore.upgrade is from version {options.upgrade_from}")
    for row, why in planned.out_of_reach[target].items():
        notes.append(f"{row} was asked for, and not drilled: {why}")
    return replace(entry, notes=tuple(notes), in_other_shards=_elsewhere(planned, target))


def through_entry(
    planned: RunPlan,
    target: str,
    outcomes: Sequence[TaskOutcome],
    direct: TargetResult,
    options: RunOptions,
) -> TargetResult:
    """The entry of an agent behind a gateway. Only the direct one can say which agent that is."""
    setup = planned.setups[target]
    assert setup.through
    own = setup.through.setup
    version = own.install.main.version if own.install else build_version(own)
    cells, absent = _cells(outcomes, setup, direct.version, options, options.suite)
    facts = {"engine": direct.engine, "platform": direct.platform, "root": direct.root}
    if any(outcome.facts and not facts.items() <= outcome.facts.items() for outcome in outcomes):
        cells = dict.fromkeys(cells, Cell(None, "its drills met another engine than the direct"))
    observations = [seen for outcome in outcomes for seen in outcome.evidence.observations]
    refused = {it.row: it.reason for it in observations if it.not_offered and it.row in absent}
    # The version of a working copy cannot be asked for by its label.
    is_own_build = not own.install and version != UNKNOWN_VERSION
    needs_arguments = direct.run_arguments or setup.through.is_users or is_own_build
    arguments = run_arguments(setup, options, map(Path, options.drills))
    entry = replace(
        direct,
        through=Through(own.target.id, version, own.profile),
        recipe=setup.recipe,
        observed_on=min((each.observed_on for each in outcomes), default=direct.observed_on),
        cells=cells,
        not_applicable={row: why for row, why in absent.items() if row not in refused},
        not_offered={**planned.not_offered[target], **refused},
        resumes=Resumes.NEVER if any(seen.never_resumes for seen in observations) else None,
        in_other_shards=_elsewhere(planned, target),
        notes=(),
        note_sources={},
        run_arguments=arguments if needs_arguments else (),
    )
    return without_contradictions(entry)


def _elsewhere(planned: RunPlan, target: str) -> tuple[str, ...]:
    tasks = (task for task in planned.elsewhere if task.target == target)
    return tuple(sorted({row for task in tasks for row in task.rows}))


def assemble(
    setup: TargetSetup,
    outcomes: Sequence[TaskOutcome],
    machine: Mapping[str, Json],
    options: RunOptions,
    sheets: Sequence[ClaimSheet],
    suite: Suite,
) -> TargetResult:
    facts = next((outcome.facts for outcome in outcomes if outcome.facts), machine)
    handshake = next((o.evidence.handshake for o in outcomes if o.evidence.handshake), {})
    version = facts.get("version") or (setup.install and setup.install.main.version)
    if version in (None, UNKNOWN_VERSION):
        said = dig(handshake, "agentInfo", "version") or dig(handshake, "info", "version")
        version = one_line(str(said), 40) if said else UNKNOWN_VERSION
    observations = (seen for outcome in outcomes for seen in outcome.evidence.observations)
    arguments = run_arguments(setup, options, map(Path, options.drills))
    label_is_enough = not (setup.target.path or options.drills or options.upgrade_from)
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
        as_of=facts.get("as_of", ""),
        licence=setup.target.licence,
        terms=setup.target.terms,
        recipe=setup.recipe,
        resumes=Resumes.NEVER if any(seen.never_resumes for seen in observations) else None,
        rows=suite.rows,
        aliases=setup.target.aliases if setup.target.path else (),
        run_arguments=() if label_is_enough else arguments,
    )
    cells, absent = _cells(outcomes, setup, entry.version, options, suite)
    if any(outcome.facts and outcome.facts != facts for outcome in outcomes):
        cells = dict.fromkeys(cells, Cell(None, "its drills met different versions of it"))
    claims = handshake_claims(handshake) if handshake else ()
    entry = without_contradictions(replace(entry, cells=cells, not_applicable=absent))
    return with_claims(entry, sheets, claims)


def mark_of(drill: Drill, options: RunOptions, setup: TargetSetup) -> str:
    """With another second agent, or other keys of the user's for it, it is another drill."""
    swap_with = None if options.swap_with == DEFAULT_SWAP else options.swap_with
    others = {Can.START_OTHER: swap_with, Can.START_OLDER: options.upgrade_from}
    names = [Path(agent).name for can, agent in others.items() if agent and drill.uses(can)]
    if setup.target.path:
        names += map(setup.digest_of, drill.target_keys)
    return drill_mark(drill.name, drill.revision, " ".join(f"with {it}" for it in names if it))


def _cells(
    outcomes: Sequence[TaskOutcome],
    setup: TargetSetup,
    version: str,
    options: RunOptions,
    suite: Suite,
) -> tuple[dict[str, Cell], dict[str, str]]:
    repeats: dict[str, list[Cell]] = defaultdict(list)
    applies, folder = set[str](), f"evidence/{setup.slug(version)}"
    for outcome in outcomes:
        evidence = f"{folder}/{outcome.task.folder}" if outcome.facts else ""
        drill = mark_of(suite[outcome.task.drill], options, setup)
        for seen in outcome.evidence.observations:
            cell = Cell(
                seen.value,
                seen.reason,
                evidence=evidence,
                drill=drill,
                untried=seen.untried,
                started=seen.started,
            )
            repeats[seen.row].append(cell)
            if seen.applies:
                applies.add(seen.row)
    cells = {row: agree(runs) for row, runs in repeats.items() if row in applies}
    return cells, {row: runs[0].reason for row, runs in repeats.items() if row not in applies}
