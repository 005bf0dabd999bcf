"""The commands that `gate` and `diff` offer. One is offered only if it would run as printed."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from capdrill.claims.claim import Claim
from capdrill.core.errors import InputError
from capdrill.core.names import Selector
from capdrill.matrix.diff import Change
from capdrill.matrix.evidence import Evidence, evidence_folder, read_evidence
from capdrill.matrix.gate.findings import ClaimOutcome, FindingKind, GateFinding, NotJudged
from capdrill.matrix.walked import Walked
from capdrill.reports.phrases import as_argument, repeat_options, run_command
from capdrill.reports.summary import SummaryEntry
from capdrill.targets.shipped import built_in_names
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import ROWS
from capdrill.truth.vocabulary import DEFAULT_PROFILE, UNKNOWN_VERSION

if TYPE_CHECKING:
    from capdrill.targets.spec import Target, TargetSetup

# These carry over from `run` to `bisect` and `track`. Only `run` takes the others.
_SHARED_FLAGS = ("--through", "--drills", "--isolation", "--image")
_RUN_FLAGS = ("--upgrade-from", "--swap-with", "--live", "--installed")


@dataclass(frozen=True)
class NextStep:
    """A command under its label, or the reason why there is none, or both."""

    label: str
    command: str | None = None
    # What no command can do, and why.
    limit: str = ""

    def added_to(self, entry: SummaryEntry) -> SummaryEntry:
        details = [*entry.details, ("limit", self.limit)] if self.limit else entry.details
        commands = [*entry.commands, (self.label, self.command)] if self.command else entry.commands
        return replace(entry, details=details, commands=commands)


def repeat_step(target: TargetResult, rows: Sequence[str], folder: Path) -> NextStep:
    if any(row in target.not_offered for row in rows):
        return NextStep("repeat")
    options = _options(target, rows, folder)
    is_proven = all(row in target.cells and row in ROWS for row in rows)
    if is_proven and list(options) == [target.label] and _is_as_shipped(target):
        return NextStep("repeat", run_command(options, rows))
    return _run_step("repeat", options, rows, checks_rows=not is_proven)


def _is_as_shipped(target: TargetResult) -> bool:
    """Its label then needs no check, for which a gate would read a file for each agent."""
    is_release = bool(re.fullmatch(r"[0-9]+(\.[0-9]+)*", target.version))
    return target.id in built_in_names() and target.profile == DEFAULT_PROFILE and is_release


def drill_step(group: Sequence[ClaimOutcome], folder: Path) -> NextStep:
    """The run that would judge these claims, which are unjudged for one reason."""
    first, wanted = group[0], group[0].wanted
    rows = list(dict.fromkeys(each.claim.row for each in group if isinstance(each.claim, Claim)))
    if not (wanted and first.gap in (NotJudged.NO_TARGET, NotJudged.NO_VERSION, NotJudged.NO_CELL)):
        return NextStep("drill")
    try:
        gateway = (
            _flags(_options(first.through, (), folder), ["--through"]) if first.through else []
        )
        options = (
            _options(first.namesake, (), folder) if first.namesake else [wanted.name, *gateway]
        )
        target = _target(options[0])[0]
        argument = _argument(options[0], wanted)
    except InputError as error:
        return NextStep("drill", limit=_no_target(error))
    if target.needs_account:
        return _run_step("drill", [argument, *gateway, "--live"], rows)
    flags = _flags(options, (*_SHARED_FLAGS, "--upgrade-from"))
    step = _run_step("drill", [argument, *flags], rows)
    sheet = first.sheet
    if step.command and sheet.version_range and sheet.path and not (wanted.version or target.path):
        policy = ["--policy", as_argument(first.policy.path)] if first.policy.path else []
        return replace(
            step, command=run_command(["--claims", as_argument(sheet.path), *policy, *gateway], ())
        )
    return step


def track_step(findings: Sequence[GateFinding], folder: Path) -> NextStep | None:
    """What a store lacks is drilled into it, which `run` would not do."""
    first, rows = findings[0], [finding.row for finding in findings if finding.row]
    target = first.target if first.kind is FindingKind.MISSING else None
    wanted = target and Selector(target.id, target.surface, target.version, target.profile)
    if first.unjudged and (account := first.unjudged[0]).gap is NotJudged.NO_CELL:
        target, wanted = account.namesake, account.wanted
        rows = list(dict.fromkeys(each.column for each in first.unjudged))
    if not (target and wanted and wanted.version and rows and first.tracked):
        return None
    options = _options(target, (), folder)
    if not (words := _for_any_release(options, wanted)):
        return None
    rows, limit = _within_reach(words, rows)
    versions = ["--since", wanted.version, "--until", wanted.version]
    chosen = [word for row in rows for word in ("--row", row)]
    command = ["capdrill", "track", *words, "--store", as_argument(folder), *versions, *chosen]
    return NextStep("drill", shlex.join(command) if rows else None, limit)


def bisect_step(change: Change, folder: Path) -> NextStep:
    old, new = change.pair.old, change.pair.new
    options = _options(new, [change.row], folder)
    walked = Walked.AGENT if old.through == new.through else Walked.GATEWAY
    ends = [walked.version(old), walked.version(new)]
    wanted = Selector(new.id, new.surface, new.version, new.profile)
    # A search finds the cause only if nothing else has changed.
    is_alone = not walked.other_causes(change.pair, change.row)
    is_upgrade = is_alone and ends[0] != ends[1] and UNKNOWN_VERSION not in ends
    words = _for_any_release(options, wanted)
    if not (is_upgrade and words) or {*options} & {*_RUN_FLAGS}:
        return NextStep("bisect")
    name, *flags = words
    if walked is Walked.GATEWAY:
        at = flags.index("--through") + 1
        name, flags[at] = _argument(options[0], wanted), flags[at].replace(f"@{ends[1]}", "")
    command = ["capdrill", "bisect", name, change.row, "--good", ends[0], "--bad", ends[1], *flags]
    return NextStep("bisect", shlex.join(command))


def _run_step(
    label: str, options: Sequence[str], rows: Sequence[str], checks_rows: bool = True
) -> NextStep:
    try:
        _setup(options[0], *_flags(options, ["--through"]))
    except InputError as error:
        return NextStep(label, limit=_no_target(error))
    possible, limit = _within_reach(options, rows) if checks_rows else (rows, "")
    return NextStep(label, run_command(options, possible) if possible or not rows else None, limit)


def _no_target(error: InputError) -> str:
    cause = str(error).partition(". ")[0]
    return f"there is no command for it from here ({cause}). Give its target file to `run`"


def _options(target: TargetResult, rows: Sequence[str], folder: Path) -> Sequence[str]:
    """The arguments of the run that drilled it. In an older matrix, only evidence has its file."""
    if own := _evidence(target, rows[:1], folder):
        return repeat_options(target, own)
    name, *flags = repeat_options(target, None)
    other = None if target.run_arguments else _evidence(target, list(target.cells), folder)
    return [other.repeat[0] if other else name, *flags]


def _evidence(target: TargetResult, rows: Sequence[str], folder: Path) -> Evidence | None:
    for row in rows:
        cell = target.cells.get(row)
        if cell and (place := evidence_folder(folder, cell.evidence)):
            with suppress(InputError):
                if (evidence := read_evidence(place)).repeat:
                    return evidence
    return None


def _argument(typed: str, wanted: Selector) -> str:
    """The wanted setup, with the name or the file by which a setup of its agent was typed."""
    target, selector = _target(typed)
    name = typed.removesuffix(str(replace(selector, name="")))
    with suppress(InputError):
        _setup(argument := str(replace(wanted, name=name)))
        if not target.needs_account:
            return argument
    return str(replace(wanted, name=name, version=None))  # it is not installed from a registry


def _for_any_release(options: Sequence[str], wanted: Selector) -> list[str]:
    """The target and flags for `bisect` or `track`. There are none if it has no releases."""
    gateway = _flags(options, ["--through"])
    with suppress(InputError):
        if (
            wanted.version != UNKNOWN_VERSION
            and _setup(_argument(options[0], wanted), *gateway).version
        ):
            unpinned = _argument(options[0], replace(wanted, version=None))
            return [unpinned, *_flags(options, _SHARED_FLAGS)]
    return []


def _flags(options: Sequence[str], names: Sequence[str]) -> list[str]:
    return [word for pair in pairwise(options) if pair[0] in names for word in pair]


def _within_reach(options: Sequence[str], rows: Sequence[str]) -> tuple[list[str], str]:
    """The rows that a run with these arguments can drill, and why it cannot drill the others."""
    from capdrill.drill.suite import load_suite  # slow to import

    suite, live = load_suite(), "--live" in options
    setup = _setup(options[0], *_flags(options, ["--through"]))
    features = setup.features(upgrades="--upgrade-from" in options, live=live)
    obstacles = {}
    for row in rows:
        if row in suite.rows:
            obstacles[row] = suite.obstacle(row, features, live)
        elif "--drills" not in options:
            obstacles[row] = "it needs --drills, with the folder of its drill"
    said = [f"cannot drill {row}: {why}" for row, why in obstacles.items() if why]
    limit = f"`{run_command(options, ())}` {'; '.join(said)}. A policy's `rows` can leave that out"
    return [row for row in rows if not obstacles.get(row)], limit if said else ""


def _target(typed: str) -> tuple["Target", Selector]:
    from capdrill.targets.catalog import find_target  # slow to import

    return find_target(typed)


def _setup(*words: str) -> "TargetSetup":
    from capdrill.targets.catalog import find_setup  # slow to import

    return find_setup(" ".join(words))
