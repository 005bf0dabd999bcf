"""A gate's decision in words, and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from capdrill.claims.records import HANDSHAKE
from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.matrix.decision import Decision, Finding, Inferred, Kind
from capdrill.matrix.pinning import Pin
from capdrill.reports import diff_view, wording
from capdrill.reports.accounts_view import (
    accounts_json,
    coverage,
    remedy_entries,
    unjudged_entry,
)
from capdrill.reports.entries import Entry, Summary
from capdrill.reports.next_steps import Step, drill_step, repeat_step, track_step
from capdrill.reports.pin_view import grounds_json, grounds_text, pin_entries, pin_json
from capdrill.truth.records import JudgedClaim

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


def _step(findings: Sequence[Finding], folder: Path) -> Step:
    first, rows = findings[0], [finding.row for finding in findings if finding.row]
    if track := track_step(findings, folder):
        return track
    if first.accounts:
        return drill_step(first.accounts, folder)
    return repeat_step(first.target, rows, folder) if first.target else Step("repeat")


def _tag(finding: Finding) -> str:
    return _TAGS.get(finding.kind, finding.kind.replace("_", " "))


def _entry(name: str, findings: Sequence[Finding], folder: Path) -> Entry:
    first, target = findings[0], findings[0].target
    if first.accounts:
        return _step(findings, folder).added_to(unjudged_entry(first.accounts))
    if target is None:
        return Entry(_tag(first), first.says)
    rows = [finding.row for finding in findings if finding.row]
    title = f"{name} {', '.join(rows)}".rstrip() + (first.says and f": {first.says}")
    details = [("claim", _claim_text(claim)) for claim in first.claims]
    if first.claims:
        details.append(("observed", wording.value_text(target.cells[first.row])))
    if first.changes:
        title += f" ({diff_view.RANKS[first.changes[0].rank]})"
        details += diff_view.change_details(first.changes)
        details.append(("cause", diff_view.cause_text(first.changes[0])))
    if waiver := first.waived_by:
        details.append(("waiver", f"{waiver.reason} ({waiver.source}, until {waiver.expires})"))
    entry = Entry(_tag(first), title, details)
    if first.exit is Exit.OK or first.kind in (Kind.FAKE, Kind.UNCOMPARED):
        return entry
    if first.changes:
        return diff_view.with_drift_steps(entry, first.changes[0], folder)
    return _step(findings, folder).added_to(entry)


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
    target = finding.target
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
        "repeat": _step([finding], folder).command,
    }
