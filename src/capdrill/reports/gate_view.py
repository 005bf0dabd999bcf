"""A gate's decision in words, and as JSON."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from capdrill.claims.records import HANDSHAKE
from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.matrix.accounts import Gap
from capdrill.matrix.decision import Decision, Finding, Inferred, Kind
from capdrill.matrix.pinning import Pin
from capdrill.reports import diff_view, wording
from capdrill.reports.accounts_view import (
    accounts_json,
    coverage,
    drill_command,
    remedy_entries,
    unjudged_entry,
)
from capdrill.reports.entries import Entry, Summary, repeat_command
from capdrill.reports.pin_view import grounds_json, grounds_text, pin_entries, pin_json
from capdrill.targets.catalog import built_in_names
from capdrill.truth.records import JudgedClaim
from capdrill.truth.store import is_store

FORMAT_VERSION = 1

_SECTIONS = {Exit.BROKEN: "Broken", Exit.UNKNOWN: "Could not tell", Exit.OK: "For information"}
_REMEDIES = "Lines for a --policy file that would settle what could not be read"
_WAIVED = "Waived"
_HANDSHAKES = "False handshakes, which are no part of the verdict"
_INFERRED = "Inferred, not drilled"
_PINS = "The newest release that meets the policy and the claims"
_TAGS = {
    Kind.OVERCLAIM: "overclaimed",
    Kind.UNDERCLAIM: "underclaimed",
    Kind.DRIFT: "drifted",
    Kind.UNCOMPARED: "not compared",
}


def gate_summary(decision: Decision, folder: Path, pins: Sequence[Pin] = ()) -> Summary:
    """`folder` holds the matrix, or is the store."""
    names = {target.setup: name for name, target in wording.named(decision.targets)}
    # The rows of a target that have one reason, such as a failed install, make one entry.
    groups: dict[object, list[Finding]] = defaultdict(list)
    for n, finding in enumerate(decision.findings):
        shared = finding.target and not (finding.claims or finding.changes)
        setup = finding.target and finding.target.setup
        groups[(finding.kind, setup, finding.says) if shared else n].append(finding)

    broken, doubtful, rest = _SECTIONS.values()
    titles = broken, doubtful, _REMEDIES, _PINS, _INFERRED, _WAIVED, _HANDSHAKES, rest
    sections: dict[str, list[Entry]] = {title: [] for title in titles}
    sections[_REMEDIES] += remedy_entries(decision.accounts)
    sections[_PINS] += pin_entries(pins)
    sections[_INFERRED] += _inferred_entries(decision.inferred, names)
    for findings in groups.values():
        first = findings[0]
        name = names.get(first.target.setup, first.target.label) if first.target else ""
        sections[_section(first)].append(_entry(name, findings, folder))
    return Summary(_headline(decision), list(sections.items()))


def _section(finding: Finding) -> str:
    if finding.kind is Kind.HANDSHAKE:
        return _HANDSHAKES
    return _WAIVED if finding.waived_by else _SECTIONS[finding.exit]


def _inferred_entries(
    inferred: Sequence[Inferred], names: dict[tuple[str, ...], str]
) -> Iterator[Entry]:
    rows = defaultdict(list)
    for each in inferred:
        name = names.get(each.target.setup, each.target.label)
        name = f"the baseline's {each.target.label}" if each.in_baseline else name
        rows[name, grounds_text(each.grounds)].append(each.row)
    for (name, grounds), own in rows.items():
        yield Entry("inferred", f"{name} {', '.join(own)}: {grounds}")


def _headline(decision: Decision) -> str:
    tally = Counter(
        "waived" if finding.waived_by else _tag(finding)
        for finding in decision.findings
        if (finding.waived_by or finding.exit is not Exit.OK) and not finding.accounts
    )
    counts = ", ".join(f"{count} {tag}" for tag, count in tally.items())
    cells = [cell for target in decision.targets for cell in target.cells.values()]
    claims = sum(len(cell.claims) for cell in cells)
    result, targets = decision.exit.headline, wording.counted(len(decision.targets), "target")
    checked = f"Checked {targets}, {wording.counted(len(cells), 'cell')}{_guesses(decision)}"
    if decision.accounts:
        return (
            f"{result}: {coverage(decision.accounts)}. {counts and f'Found {counts}. '}{checked}."
        )
    return f"{result}{counts and f': {counts}'}. {checked}, {wording.counted(claims, 'claim')}."


def _guesses(decision: Decision) -> str:
    tally = Counter(
        "inferred in the baseline"
        if each.in_baseline
        else "inferred"
        if each.row in each.target.cells
        else "more inferred not to apply"
        for each in decision.inferred
    )
    return f" ({', '.join(f'{count} {what}' for what, count in tally.items())})" if tally else ""


def _track_command(findings: Sequence[Finding], folder: Path) -> str | None:
    """What a store lacks is drilled into it, which `run` would not do."""
    first, rows = findings[0], [finding.row for finding in findings if finding.row]
    wanted = None
    if first.accounts and first.accounts[0].gap is Gap.NO_CELL:
        wanted, rows = first.accounts[0].wanted, [each.column for each in first.accounts]
    elif first.kind is Kind.MISSING and rows and (target := first.target):
        wanted = Selector(target.id, target.surface, target.version, target.profile)
    if not (wanted and wanted.version and wanted.name in built_in_names() and is_store(folder)):
        return None
    versions = ["--since", wanted.version, "--until", wanted.version]
    chosen = [word for row in dict.fromkeys(rows) for word in ("--row", row)]
    agent = str(replace(wanted, version=None))
    return shlex.join(["capdrill", "track", agent, "--store", str(folder), *versions, *chosen])


def _tag(finding: Finding) -> str:
    return _TAGS.get(finding.kind, finding.kind.replace("_", " "))


def _entry(name: str, findings: Sequence[Finding], folder: Path) -> Entry:
    first, target = findings[0], findings[0].target
    track = _track_command(findings, folder)
    if first.accounts:
        entry = unjudged_entry(first.accounts)
        return replace(entry, commands=[("drill", track)]) if track and entry.commands else entry
    if target is None:
        return Entry(_tag(first), first.says)
    rows = [finding.row for finding in findings if finding.row]
    title = f"{name} {', '.join(rows)}".rstrip() + (first.says and f": {first.says}")
    details = [("claim", _claim_text(claim)) for claim in first.claims]
    commands = []
    if first.claims:
        details.append(("observed", wording.value_text(target.cells[first.row])))
    if first.changes:
        title += f" ({diff_view.RANKS[first.changes[0].rank]})"
        details += diff_view.change_details(first.changes)
        details.append(("cause", diff_view.cause_text(first.changes[0])))
    if waiver := first.waived_by:
        details.append(("waiver", f"{waiver.reason} ({waiver.source}, until {waiver.expires})"))
    elif first.changes:
        commands = diff_view.drift_commands(first.changes[0], folder)
    elif track:
        commands = [("drill", track)]
    elif first.exit is not Exit.OK and first.kind not in (Kind.FAKE, Kind.UNCOMPARED):
        commands = [("repeat", repeat_command(target, rows, folder))]
    return Entry(_tag(first), title, details, commands)


def _claim_text(claim: JudgedClaim) -> str:
    whose = "the agent's own " if claim.source == HANDSHAKE else ""
    return whose + wording.claim_text(claim)


def gate_json(decision: Decision, folder: Path, pins: Sequence[Pin] = ()) -> dict[str, Json]:
    return {
        "format_version": FORMAT_VERSION,
        "result": decision.exit.result,
        "exit": decision.exit,
        "findings": [_finding_json(finding, folder) for finding in decision.findings],
        "claims": accounts_json(decision.accounts),
        "targets": [diff_view.identity_json(target) for target in decision.targets],
        "inferred": [
            grounds_json(each.row, each.grounds)
            | {"target": diff_view.identity_json(each.target), "in_baseline": each.in_baseline}
            for each in decision.inferred
        ],
        "pins": pin_json(pins),
    }


def _finding_json(finding: Finding, folder: Path) -> dict[str, Json]:
    target, rows = finding.target, [finding.row] if finding.row else []
    cell = target and target.cells.get(finding.row)
    repeat = target and repeat_command(target, rows, folder)
    if finding.accounts:
        repeat = drill_command(finding.accounts)
    return {
        "kind": finding.kind,
        "exit": finding.exit,
        "says": finding.says,
        "target": target and diff_view.identity_json(target),
        "row": finding.row or None,
        "observed": cell and cell.value,
        "claims": [asdict(claim) for claim in finding.claims],
        "changes": [diff_view.change_json(change) for change in finding.changes],
        "waived_by": finding.waived_by and finding.waived_by.to_json(),
        "unjudged": [account.claim.source for account in finding.accounts],
        "repeat": _track_command([finding], folder) or repeat,
    }
