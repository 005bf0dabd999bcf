"""A gate's decision in words, and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from capdrill.claims.records import HANDSHAKE
from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.matrix.decision import Decision, Finding, Kind
from capdrill.reports import diff_view, wording
from capdrill.reports.accounts_view import accounts_json, coverage, drill_command, unjudged_entry
from capdrill.reports.entries import Entry, Summary, repeat_command
from capdrill.truth.records import JudgedClaim

FORMAT_VERSION = 1

_SECTIONS = {Exit.BROKEN: "Broken", Exit.UNKNOWN: "Could not tell", Exit.OK: "For information"}
_WAIVED = "Waived"
_TAGS = {
    Kind.OVERCLAIM: "overclaimed",
    Kind.UNDERCLAIM: "underclaimed",
    Kind.DRIFT: "drifted",
    Kind.UNCOMPARED: "not compared",
}


def gate_summary(decision: Decision, folder: Path) -> Summary:
    """`folder` holds the matrix."""
    names = {target.setup: name for name, target in wording.named(decision.targets)}
    # The rows of a target that have one reason, such as a failed install, make one entry.
    groups: dict[object, list[Finding]] = defaultdict(list)
    for n, finding in enumerate(decision.findings):
        shared = finding.target and not (finding.claims or finding.changes)
        setup = finding.target and finding.target.setup
        groups[(finding.kind, setup, finding.says) if shared else n].append(finding)

    broken, doubtful, rest = _SECTIONS.values()
    sections: dict[str, list[Entry]] = {title: [] for title in (broken, doubtful, _WAIVED, rest)}
    for findings in groups.values():
        first = findings[0]
        name = names.get(first.target.setup, first.target.label) if first.target else ""
        title = _WAIVED if first.waived_by else _SECTIONS[first.exit]
        sections[title].append(_entry(name, findings, folder))
    return Summary(_headline(decision), list(sections.items()))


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
    checked = f"Checked {targets}, {wording.counted(len(cells), 'cell')}"
    if decision.accounts:
        return (
            f"{result}: {coverage(decision.accounts)}. {counts and f'Found {counts}. '}{checked}."
        )
    return f"{result}{counts and f': {counts}'}. {checked}, {wording.counted(claims, 'claim')}."


def _tag(finding: Finding) -> str:
    return _TAGS.get(finding.kind, finding.kind.replace("_", " "))


def _entry(name: str, findings: Sequence[Finding], folder: Path) -> Entry:
    first, target = findings[0], findings[0].target
    if first.accounts:
        return unjudged_entry(first.accounts)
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
    elif first.exit is not Exit.OK and first.kind not in (Kind.FAKE, Kind.UNCOMPARED):
        commands = [("repeat", repeat_command(target, rows, folder))]
    return Entry(_tag(first), title, details, commands)


def _claim_text(claim: JudgedClaim) -> str:
    whose = "the agent's own " if claim.source == HANDSHAKE else ""
    return whose + wording.claim_text(claim)


def gate_json(decision: Decision, folder: Path) -> dict[str, Json]:
    return {
        "format_version": FORMAT_VERSION,
        "result": decision.exit.result,
        "exit": decision.exit,
        "findings": [_finding_json(finding, folder) for finding in decision.findings],
        "claims": accounts_json(decision.accounts),
    }


def _finding_json(finding: Finding, folder: Path) -> dict[str, Json]:
    target, rows = finding.target, [finding.row] if finding.row else []
    cell = target and target.cells.get(finding.row)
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
        "repeat": drill_command(finding.accounts)
        if finding.accounts
        else target and repeat_command(target, rows, folder),
    }
