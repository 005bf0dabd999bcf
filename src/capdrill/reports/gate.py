"""A gate's decision in words and as JSON: its findings, the claims it left unjudged, its pins."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path

from capdrill.claims.claim import HANDSHAKE, NONE, Claim, Column
from capdrill.core.errors import Exit
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.core.untrusted import printable
from capdrill.matrix.gate.findings import (
    Blame,
    ClaimOutcome,
    Decision,
    FindingKind,
    GateFinding,
    InferredCell,
    NotJudged,
)
from capdrill.matrix.gate.pin import Pin, Shortfall
from capdrill.matrix.gate.policy import Policy
from capdrill.reports import diff, phrases
from capdrill.reports.history import series_title
from capdrill.reports.next_steps import NextStep, drill_step, repeat_step, track_step
from capdrill.reports.phrases import counted
from capdrill.reports.summary import Summary, SummaryEntry
from capdrill.truth.records import DrilledSetup, JudgedClaim

FORMAT_VERSION = 1

_SECTIONS = {Exit.BROKEN: "Broken", Exit.UNKNOWN: "Could not tell", Exit.OK: "For information"}
_REMEDIES = "Lines for a --policy file that would settle what could not be read"
_WAIVED = "Waived"
_HANDSHAKES = "False handshakes, which are no part of the verdict"
_INFERRED = "Inferred, not drilled"
_PINS = "The newest release that meets the policy and the claims"
_TAGS = {
    FindingKind.OVERCLAIM: "overclaimed",
    FindingKind.UNDERCLAIM: "underclaimed",
    FindingKind.DRIFT: "drifted",
    FindingKind.UNCOMPARED: "not compared",
}
_BLAMES = {
    Blame.GATEWAY: "the GATEWAY's: it holds when the agent is driven directly",
    Blame.AGENT: "the AGENT's: it is broken without the gateway too",
    Blame.UNKNOWN: "not known: no direct result decides it",
}
_BLAMES_FOR_DRIFT = _BLAMES | {
    Blame.GATEWAY: "the GATEWAY's: the row has not changed when the agent is driven directly",
    Blame.AGENT: "the AGENT's: it has changed in the same way without the gateway",
}
_SHOWN_REASONS = 6
_NAMED_SOURCES = 4
_REMEDY_HINTS = {
    "agents": "check whom each name means. `none` is for a name that is no agent",
    "cells": "each is taken for a promise. Write `no` for one that is not",
    "columns": "check the row of each title. `none` is for a title that means no row",
}
# What is said of one claim, and of several.
_GAPS = {
    NotJudged.NO_ROW: (
        "is in a column that capdrill has no row for",
        "are in columns that capdrill has no row for",
    ),
    NotJudged.AMBIGUOUS_AGENT: ("has an ambiguous agent", "have an ambiguous agent"),
    NotJudged.UNKNOWN_AGENT: ("is about an unknown agent", "are about unknown agents"),
    NotJudged.NO_AGENT: ("is in a table that names no agent", "are in tables that name no agent"),
    NotJudged.UNCLEAR: ("could not be read",) * 2,
    NotJudged.NO_TARGET: (
        "is about a target that was not drilled",
        "are about targets that were not drilled",
    ),
    NotJudged.NO_VERSION: (
        "pins a version that was not drilled",
        "pin versions that were not drilled",
    ),
    NotJudged.NO_CELL: ("is in a row that was not drilled", "are in rows that were not drilled"),
    NotJudged.NOT_OFFERED: (
        "is about what the gateway does not offer",
        "are about what the gateway does not offer",
    ),
    NotJudged.UNKNOWN: ("could not be decided",) * 2,
    NotJudged.LEFT_OUT: ("is left out on purpose", "are left out on purpose"),
}


def gate_summary(decision: Decision, folder: Path, pins: Sequence[Pin] = ()) -> Summary:
    """The decision in words. `folder` holds the matrix, or is the store."""
    names = {target.setup: name for name, target in phrases.named(decision.targets)}
    # The rows of a target that have one reason, such as a failed install, make one entry.
    groups: dict[object, list[GateFinding]] = defaultdict(list)
    for n, finding in enumerate(decision.findings):
        shared = finding.target and not (finding.claims or finding.changes)
        setup = finding.target and finding.target.setup
        groups[(finding.kind, setup, finding.says, finding.blame) if shared else n].append(finding)

    broken, doubtful, rest = _SECTIONS.values()
    titles = broken, doubtful, _REMEDIES, _PINS, _INFERRED, _WAIVED, _HANDSHAKES, rest
    sections: dict[str, list[SummaryEntry]] = {title: [] for title in titles}
    sections[_REMEDIES] += _remedy_entries(decision.outcomes)
    sections[_PINS] += pin_entries(pins)
    sections[_INFERRED] += _inferred_entries(decision.inferred, names)
    for findings in groups.values():
        first = findings[0]
        name = names.get(first.target.setup, first.target.label) if first.target else ""
        sections[_section(first)].append(_entry(name, findings, folder))
    return Summary(_headline(decision), list(sections.items()))


def _section(finding: GateFinding) -> str:
    if finding.kind is FindingKind.HANDSHAKE:
        return _HANDSHAKES
    return _WAIVED if finding.waived_by else _SECTIONS[finding.exit]


def _inferred_entries(
    inferred: Sequence[InferredCell], names: dict[DrilledSetup, str]
) -> Iterator[SummaryEntry]:
    rows = defaultdict(list)
    for each in inferred:
        name = names.get(each.target.setup, each.target.label)
        name = f"the baseline's {each.target.label}" if each.in_baseline else name
        basis = "between" if each.grounds.basis == "between" else "carried from"
        rows[name, f"{basis} {' and '.join(each.grounds.inferred_from)}"].append(each.row)
    for (name, grounds), own in rows.items():
        yield SummaryEntry("inferred", f"{name} {', '.join(own)}: {grounds}")


def _headline(decision: Decision) -> str:
    tally = Counter(
        "waived" if finding.waived_by else _tag(finding)
        for finding in decision.findings
        if (finding.waived_by or finding.exit is not Exit.OK) and not finding.unjudged
    )
    counts = ", ".join(f"{count} {tag}" for tag, count in tally.items())
    claims = sum(len(cell.claims) for target in decision.targets for cell in target.cells.values())
    result, targets = decision.exit.headline, counted(len(decision.checked), "target")
    if decision.through:
        targets += f" through {decision.through[0].name}"
    checked = f"Checked {targets}, {counted(sum(decision.checked), 'cell')}{_guesses(decision)}"
    if decision.outcomes:
        return (
            f"{result}: {coverage(decision.outcomes)}. {counts and f'Found {counts}. '}{checked}."
        )
    return f"{result}{counts and f': {counts}'}. {checked}, {counted(claims, 'claim')}."


def _guesses(decision: Decision) -> str:
    def sort_of(each: InferredCell) -> str:
        if each.in_baseline:
            return "inferred in the baseline"
        return "inferred" if each.row in each.target.cells else "more inferred not to apply"

    tally = Counter(map(sort_of, decision.inferred))
    return f" ({', '.join(f'{count} {what}' for what, count in tally.items())})" if tally else ""


def _step(findings: Sequence[GateFinding], folder: Path) -> NextStep:
    first, rows = findings[0], [finding.row for finding in findings if finding.row]
    if track := track_step(findings, folder):
        return track
    if first.unjudged:
        return drill_step(first.unjudged, folder)
    return repeat_step(first.target, rows, folder) if first.target else NextStep("repeat")


def _tag(finding: GateFinding) -> str:
    return _TAGS.get(finding.kind, finding.kind.replace("_", " "))


def _entry(name: str, findings: Sequence[GateFinding], folder: Path) -> SummaryEntry:
    first, target = findings[0], findings[0].target
    if first.unjudged:
        return _step(findings, folder).added_to(_unjudged_entry(first.unjudged))
    if target is None:
        return SummaryEntry(_tag(first), first.says)
    rows = [finding.row for finding in findings if finding.row]
    title = f"{name} {', '.join(rows)}".rstrip() + (first.says and f": {first.says}")
    details = [("claim", _claim_text(claim)) for claim in first.claims]
    if first.claims and first.row in target.cells:
        details.append(("observed", phrases.value_text(target.cells[first.row])))
    if first.blame:
        details.append(("fault", (_BLAMES_FOR_DRIFT if first.changes else _BLAMES)[first.blame]))
    if first.changes:
        title += f" ({diff.RANKS[first.changes[0].rank]})"
        details += diff.change_details(first.changes)
        details.append(("cause", diff.cause_text(first.changes[0])))
    if waiver := first.waived_by:
        details.append(("waiver", f"{waiver.reason} ({waiver.source}, until {waiver.expires})"))
    entry = SummaryEntry(_tag(first), title, details)
    if first.exit is Exit.OK or first.kind in (FindingKind.FAKE, FindingKind.UNCOMPARED):
        return entry
    if first.changes:
        return diff.with_drift_steps(entry, first.changes[0], folder)
    return _step(findings, folder).added_to(entry)


def _claim_text(claim: JudgedClaim) -> str:
    whose = "the agent's own " if claim.source == HANDSHAKE else ""
    return whose + phrases.claim_text(claim)


def coverage(accounts: Sequence[ClaimOutcome]) -> str:
    gaps, total = Counter(account.gap for account in accounts), len(accounts)
    reasons = [
        f"{gaps[gap]} {several if gaps[gap] > 1 else one}"
        for gap, (one, several) in _GAPS.items()
        if gaps[gap]
    ]
    return "; ".join([f"judged {gaps[None]} of your {counted(total, 'claim')}", *reasons])


def _unjudged_entry(group: Sequence[ClaimOutcome]) -> SummaryEntry:
    """The entry for claims that are unjudged for one reason."""
    first = group[0]
    columns = ", ".join(dict.fromkeys(account.column or "(untitled)" for account in group))
    if first.gap is NotJudged.NO_ROW:
        title = f"capdrill has no row for {columns}"
    else:
        sheet = first.sheet
        who = first.wanted or Selector(sheet.agent, sheet.surface, sheet.version, sheet.profile)
        title = f"{who if sheet.agent else sheet.called} {columns}: {first.why}".strip()
    sources = list(dict.fromkeys(account.claim.source for account in group))
    more = f" and {len(sources) - _NAMED_SOURCES} more" if len(sources) > _NAMED_SOURCES else ""
    details = [("claims", f"{len(group)}, at {', '.join(sources[:_NAMED_SOURCES])}{more}")]
    return SummaryEntry("not judged", title, details)


def _remedy_entries(accounts: Sequence[ClaimOutcome]) -> Iterator[SummaryEntry]:
    """One line for each key of a policy, so that all of them can be pasted together."""
    stops = [account for account in accounts if account.required and account.remedies]
    if stops:
        yield SummaryEntry("all", "--suggest-policy FILE writes them as a policy to review")
    for key, line in policy_lines(stops).items():
        replaces = f". It takes the place of your `{key}`" if key in stops[0].policy.names else ""
        yield SummaryEntry(key, _REMEDY_HINTS[key] + replaces, commands=[("policy", line)])
    titles = {a.column: NONE for a in stops if any(each.key == "cells" for each in a.remedies)}
    if titles:
        line = _policy_line("columns", titles, stops[0].policy)
        yield SummaryEntry(
            "or", "if those columns are about something else", commands=[("policy", line)]
        )


def policy_lines(accounts: Sequence[ClaimOutcome]) -> dict[str, str]:
    names: dict[str, dict[str, Json]] = defaultdict(dict)
    for account in accounts:
        for key, name, meaning in account.remedies if account.required else ():
            if isinstance(meaning, Column):
                names[key][name] = vars(meaning) if meaning.way else meaning.row
            else:
                names[key][name] = meaning
    return {key: _policy_line(key, names[key], accounts[0].policy) for key in sorted(names)}


def _policy_line(key: str, names: Mapping[str, Json], policy: Policy) -> str:
    """JSON is YAML, but for a key of over 1,024 characters, which needs a question mark."""
    quoted = partial(json.dumps, ensure_ascii=False)
    pairs = (
        f"{'? ' if len(quoted(name)) > 100 else ''}{quoted(name)}: {quoted(meaning)}"
        for name, meaning in {**policy.names.get(key, {}), **names}.items()
    )
    return printable(f"{key}: {{{', '.join(pairs)}}}")


def pin_entries(pins: Sequence[Pin]) -> list[SummaryEntry]:
    return list(map(_pin_entry, pins))


def _pin_entry(pin: Pin) -> SummaryEntry:
    details = list(_shortfalls(pin.newer))
    if pin.result is None:
        agent = series_title(pin.timeline.walked, pin.timeline.results[-1])
        return SummaryEntry("nothing to pin", f"no release of {agent} is known to pass", details)
    setup = ", ".join(filter(None, (pin.result.engine, phrases.setting(pin.result))))
    title = phrases.title(f"{pin.result.full_label} ({setup})", pin.result)
    waived = [("waived", ", ".join(pin.waived))] if pin.waived else []
    return SummaryEntry(
        "pin", title + ("" if pin.newer else ", the newest release"), waived + details
    )


def _shortfalls(newer: Sequence[Shortfall]) -> Iterator[tuple[str, str]]:
    runs = [(why, [each.version for each in same]) for why, same in groupby(newer, lambda s: s.why)]
    for why, versions in runs[:_SHOWN_REASONS]:
        span = f"{versions[-1]} to {versions[0]} ({len(versions)} releases)"
        yield "not", f"{span if versions[1:] else versions[0]}: {why}"
    if rest := sum(len(versions) for _, versions in runs[_SHOWN_REASONS:]):
        yield "not", f"{counted(rest, 'earlier release')}, which --json lists"


def gate_json(decision: Decision, folder: Path, pins: Sequence[Pin] = ()) -> dict[str, Json]:
    return {
        "format_version": FORMAT_VERSION,
        "result": decision.exit.result,
        "exit": decision.exit,
        "through": [asdict(gateway) for gateway in decision.through],
        "findings": [_finding_json(finding, folder) for finding in decision.findings],
        "claims": _accounts_json(decision.outcomes),
        "targets": [diff.identity_json(target) for target in decision.targets],
        "inferred": [
            {
                "row": each.row,
                "basis": each.grounds.basis,
                "inferred_from": list(each.grounds.inferred_from),
                "target": diff.identity_json(each.target),
                "in_baseline": each.in_baseline,
            }
            for each in decision.inferred
        ],
        "pins": pin_json(pins),
    }


def _finding_json(finding: GateFinding, folder: Path) -> dict[str, Json]:
    target = finding.target
    cell = target and target.cells.get(finding.row)
    return {
        "kind": finding.kind,
        "exit": finding.exit,
        "says": finding.says,
        "target": target and diff.identity_json(target),
        "row": finding.row or None,
        "observed": cell and cell.value,
        "blame": finding.blame,
        "claims": [asdict(claim) for claim in finding.claims],
        "changes": [diff.change_json(change) for change in finding.changes],
        "waived_by": finding.waived_by and finding.waived_by.to_json(),
        "unjudged": [account.claim.source for account in finding.unjudged],
        "repeat": _step([finding], folder).command,
    }


def _accounts_json(accounts: Sequence[ClaimOutcome]) -> dict[str, Json]:
    return {
        "total": len(accounts),
        "judged": sum(account.gap is None for account in accounts),
        "not_judged": Counter(account.gap for account in accounts if account.gap),
        "policy_lines": list(policy_lines(accounts).values()),
        "each": list(map(_account_json, accounts)),
    }


def _account_json(account: ClaimOutcome) -> dict[str, Json]:
    claim = account.claim
    return {
        "source": claim.source,
        "agent": account.sheet.agent,
        "column": account.column,
        "value": claim.value if isinstance(claim, Claim) else claim.text,
        "verdict": account.verdict,
        "not_judged": account.gap,
        "why": account.why,
        "required": account.required,
    }


def pin_json(pins: Sequence[Pin]) -> list[dict[str, Json]]:
    return [
        diff.identity_json(pin.result or pin.timeline.results[-1])
        | ({} if pin.result else {"label": None, "version": None, "engine": None})
        | {
            "waived": list(pin.waived),
            "newer": [
                {"version": each.version, "result": each.exit.result, "why": each.why}
                for each in pin.newer
            ],
        }
        for pin in pins
    ]
