"""A diff in words, and as JSON."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import some_of
from capdrill.matrix.diff import NOT_DRILLED, Cause, Change, Diff, Rank
from capdrill.reports.next_steps import NextStep, bisect_step, repeat_step
from capdrill.reports.phrases import claimed_text, counted, named, why_unknown
from capdrill.reports.summary import Summary, SummaryEntry
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Shape, describe

FORMAT_VERSION = 1

TITLES = {
    Cause.AGENT: "The agent changed",
    Cause.SETUP: "The drill or setup changed",
    Cause.CLAIM: "The claim changed",
    Cause.COVERAGE: "Coverage, which is not drift",
}
RANKS = {
    Rank.LESS_SAFE: "less safe",
    Rank.LOST: "capability lost",
    Rank.GAINED: "capability gained",
    Rank.OTHER: "other",
}


def diff_summary(diff: Diff, folder: Path) -> Summary:
    """The diff in words. `folder` holds the newer matrix."""
    new_targets = [*(pair.new for pair in diff.pairs), *diff.only_new]
    names = {target.setup: name for name, target in named(new_targets)}
    groups: dict[object, list[Change]] = defaultdict(list)
    for change in diff.changes:
        # A run of fewer rows than the other would otherwise bury the drift.
        whole_row = NOT_DRILLED in (change.before, change.after) and not change.part
        key = change.cause, change.rank, change.pair.new.setup, "" if whole_row else change.row
        groups[key].append(change)
    entries: dict[Cause, list[SummaryEntry]] = {cause: [] for cause in Cause}
    for changes in groups.values():
        name = names[changes[0].pair.new.setup]
        entries[changes[0].cause].append(_entry(name, changes, folder))
    for tag, targets, where in (("lost", diff.only_old, "old"), ("gained", diff.only_new, "new")):
        if targets:
            listed = ", ".join(name for name, _ in named(targets))
            title = f"only in the {where} matrix: {listed}"
            entries[Cause.COVERAGE].append(SummaryEntry(f"coverage {tag}", title))
    return Summary(_headline(diff), [(TITLES[cause], entries[cause]) for cause in Cause])


def _headline(diff: Diff) -> str:
    def cells(changes: Sequence[Change]) -> str:
        return counted(len({(change.pair.new.setup, change.row) for change in changes}), "cell")

    compared = f"{counted(diff.cells_compared, 'cell')} of {counted(len(diff.pairs), 'target')}"
    if drift := [change for change in diff.changes if change.is_drift]:
        return f"DRIFT in {cells(drift)}. Compared {compared}."
    if diff.exit is Exit.BROKEN:
        return f"NEW OVERCLAIM, but no drift. Compared {compared}."
    if blind := [change for change in diff.changes if change.became_unknown]:
        return f"COULD NOT TELL: {cells(blind)} became unknown. No drift in {compared}."
    if diff.exit is Exit.UNKNOWN:
        return "COULD NOT TELL: the two matrices have no known cell in common."
    return f"No drift. Compared {compared}."


def _entry(name: str, changes: Sequence[Change], folder: Path) -> SummaryEntry:
    first = changes[0]
    title = f"{name} {', '.join(dict.fromkeys(change.row for change in changes))}"
    if first.is_drift:
        details = [*change_details(changes), ("cause", cause_text(first))]
        return with_drift_steps(SummaryEntry(RANKS[first.rank], title, details), first, folder)
    if first.cause is Cause.CLAIM:
        tag = "now overclaimed" if first.rank is Rank.LESS_SAFE else "claim"
        return SummaryEntry(tag, title, change_details(changes))
    tag = f"coverage {first.rank}"
    if NOT_DRILLED in (first.before, first.after) and not first.part:
        run = "old" if first.rank is Rank.LOST else "new"
        return SummaryEntry(tag, f"{title}: drilled only in the {run} matrix")
    if not first.became_unknown:
        return SummaryEntry(tag, title, change_details(changes))
    cell = first.pair.new.cells[first.row]
    reason = why_unknown(cell) if cell.has_unknown else "it could not be tried"
    entry = SummaryEntry(tag, title, [*change_details(changes), ("reason", reason)])
    return _repeat_step(first, folder).added_to(entry)


def change_details(changes: Sequence[Change]) -> list[tuple[str, str]]:
    """A line for each step, with the commands of one mode that took the same step together."""
    steps: dict[str, list[str]] = defaultdict(list)
    for change in changes:
        before, after = (_side_text(change, side) for side in (change.before, change.after))
        is_grid = change.pair.meaning_of(change.row).shape is Shape.GRID
        mode = "mode " if is_grid and change.cause is not Cause.CLAIM else ""
        part = f"{mode}{change.part[0]}: " if change.part else ""
        steps[f"{part}{before} -> {after}"] += change.part[1:]
    return [
        ("change", f"{step} for {some_of(commands)}" if commands else step)
        for step, commands in steps.items()
    ]


def _side_text(change: Change, side: Json) -> str:
    if change.cause is Cause.CLAIM:
        return "; ".join(map(claimed_text, side)) or "no claim"
    return describe(side)


def cause_text(change: Change) -> str:
    agent, setup = change.pair.agent_changes, change.pair.setup_changes(change.row)
    if setup:
        also = f". So did the agent ({'; '.join(agent)}): it may be either" if agent else ""
        return f"the drill or setup changed ({'; '.join(setup)}){also}"
    return f"the agent changed ({'; '.join(agent) or 'with the same version and engine'})"


def with_drift_steps(entry: SummaryEntry, change: Change, folder: Path) -> SummaryEntry:
    return bisect_step(change, folder).added_to(_repeat_step(change, folder).added_to(entry))


def _repeat_step(change: Change, folder: Path) -> NextStep:
    return repeat_step(change.pair.new, [change.row], folder)


def diff_json(diff: Diff, folder: Path) -> dict[str, Json]:
    return {
        "format_version": FORMAT_VERSION,
        "exit": diff.exit,
        "cells_compared": diff.cells_compared,
        "changes": [
            change_json(change) | {"repeat": _repeat_step(change, folder).command}
            for change in diff.changes
        ],
        "only_old": [identity_json(target) for target in diff.only_old],
        "only_new": [identity_json(target) for target in diff.only_new],
    }


def change_json(change: Change) -> dict[str, Json]:
    return {
        "old_target": identity_json(change.pair.old),
        "new_target": identity_json(change.pair.new),
        "row": change.row,
        "part": change.part,
        "cause": change.cause,
        "rank": change.rank,
        "before": change.before,
        "after": change.after,
        "setup_changes": change.pair.setup_changes(change.row),
    }


def identity_json(target: TargetResult) -> dict[str, Json]:
    fields = "label", "id", "surface", "version", "profile", "engine", "platform", "kind"
    gateway = {"through": asdict(target.through)} if target.through else {}
    return {field: getattr(target, field) for field in fields} | gateway
