"""A gateway's report for people and for test reporters."""

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from capdrill.gateway.calls import Child, GatewayCall, Step
from capdrill.gateway.findings import CheckVerdict, Finding, worst
from capdrill.gateway.report import Report, Result
from capdrill.reports import cases
from capdrill.reports.escape import markdown_table, markdown_text
from capdrill.reports.page import render_page
from capdrill.reports.summary import Summary, SummaryEntry

_OUTCOMES = {
    CheckVerdict.HOLDS: cases.CaseOutcome.PASSED,
    CheckVerdict.VIOLATED: cases.CaseOutcome.FAILED,
    CheckVerdict.UNKNOWN: cases.CaseOutcome.UNKNOWN,
}


def summary(report: Report) -> Summary:
    violated = [result for result in report.results if result.verdict is CheckVerdict.VIOLATED]
    expired = [
        SummaryEntry(
            "expired waiver", f"{', '.join(w.names)} ({w.source}), on {w.expires}: {w.reason}"
        )
        for w in report.expired_waivers
    ]
    holding = [result for result in report.results if result.verdict is CheckVerdict.HOLDS]
    sections = [
        ("Broken", [*_violations(each for each in violated if not each.waiver), *expired]),
        ("Could not tell", [*_remarks(report.results, CheckVerdict.UNKNOWN)]),
        ("Waived", [*_violations(each for each in violated if each.waiver)]),
        ("Holds", [SummaryEntry(result.check, result.rule) for result in holding]),
        ("For information", [*_remarks(report.results, CheckVerdict.HOLDS), *_asides(report)]),
    ]
    return Summary(_headline(report), sections)


def markdown(report: Report) -> str:
    headline, *sections = summary(report).markdown()
    rows = ([result.check, *_verdicts(report, result)] for result in report.results)
    table = markdown_table(["Check", *report.providers], rows)
    return "\n".join([headline, "", markdown_text(_setting(report)), "", *table, *sections, ""])


def html(report: Report) -> str:
    rows = [(result, _verdicts(report, result)) for result in report.results]
    context = {"report": report, "summary": summary(report), "setting": _setting(report)}
    return render_page("gateway.html", context | {"rows": rows})


def reporter_cases(report: Report) -> Iterator[cases.ReportedCase]:
    for result in report.results:
        for finding in result.findings:
            outcome, message = _OUTCOMES[finding.verdict], finding.reason or result.rule
            if result.waiver and finding.verdict is CheckVerdict.VIOLATED:
                outcome, message = (
                    cases.CaseOutcome.PASSED,
                    f"waived ({result.waiver.reason}): {message}",
                )
            name = f"{finding.case} [{finding.provider}, {finding.mode}]"
            steps = tuple(cases.CaseStep(f"{label}: {text}") for label, text in _story(finding))
            yield cases.ReportedCase(result.check, name, outcome, message, steps)
        if not result.findings:
            yield cases.ReportedCase(
                result.check, "the whole check", cases.CaseOutcome.UNKNOWN, "it was lost"
            )
    for waiver in report.expired_waivers:
        says = f"the waiver expired on {waiver.expires}"
        yield cases.ReportedCase("waivers", waiver.source, cases.CaseOutcome.FAILED, says)


def _headline(report: Report) -> str:
    tally = Counter("waived" if each.waiver else each.verdict.value for each in report.results)
    words = {"violated": "violated", "waived": "waived", "unknown": "unknown", "holds": "hold"}
    counts = ", ".join(f"{tally[key]} {word}" for key, word in words.items() if tally[key])
    return f"{report.exit.headline}: {counts}. Checked {report.name} {report.version}."


def _setting(report: Report) -> str:
    real = [f"{name} was {cli}" for name, cli in report.providers.items() if cli != "fake"]
    behind = f"Real CLIs: {', '.join(real)}." if real else "Every provider was a fake."
    return f"Observed on {report.observed_on}, with seed {report.seed}. {behind}"


def _verdicts(report: Report, result: Result) -> list[str]:
    """For each provider. Empty where the check is not about it."""
    own = ([f for f in result.findings if f.provider in (name, "all")] for name in report.providers)
    return [worst(findings).value if findings else "" for findings in own]


def _violations(results: Iterable[Result]) -> Iterator[SummaryEntry]:
    """An entry for each case, with the shortest of its stories."""
    for result in results:
        violations = result.having(CheckVerdict.VIOLATED)
        for name in dict.fromkeys(finding.case for finding in violations):
            findings = [finding for finding in violations if finding.case == name]
            shortest = findings[0]
            details = [("case", f"{name}, for {_who(findings)}"), ("found", shortest.reason)]
            if waiver := result.waiver:
                says = f"{waiver.reason} ({waiver.source}, until {waiver.expires})"
                yield SummaryEntry(result.check, result.rule, [*details, ("waiver", says)])
            else:
                yield SummaryEntry(result.check, result.rule, details, [*_story(shortest)])


def _remarks(results: Iterable[Result], verdict: CheckVerdict) -> Iterator[SummaryEntry]:
    for result in results:
        findings = [finding for finding in result.having(verdict) if finding.reason]
        for reason in dict.fromkeys(finding.reason for finding in findings):
            who = _who([finding for finding in findings if finding.reason == reason])
            yield SummaryEntry(result.check, f"{who}: {reason}")
        if verdict is CheckVerdict.UNKNOWN and not result.findings:
            yield SummaryEntry(result.check, "it gave no result")


def _asides(report: Report) -> Iterator[SummaryEntry]:
    for waiver in report.unused_waivers:
        says = f"{', '.join(waiver.names)} ({waiver.source}), for versions {waiver.versions}"
        yield SummaryEntry("unused waiver", says)
    if report.not_run:
        yield SummaryEntry("not run", ", ".join(report.not_run))


def _who(findings: Sequence[Finding]) -> str:
    providers: dict[str, dict[str, None]] = {}
    for name in dict.fromkeys(finding.provider for finding in findings):
        modes = {finding.mode for finding in findings if finding.provider == name}
        providers.setdefault(" and ".join(sorted(modes, reverse=True)), {})[name] = None
    return "; ".join(f"{', '.join(names)} ({modes})" for modes, names in providers.items())


def _story(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.steps:
        yield "config", finding.config
    for number, step in enumerate(finding.steps, 1):
        yield f"step {number}", _step_text(step)
        if isinstance(step, GatewayCall):
            for child in step.children:
                yield from _child_lines(child)
            session = step.fields.get("sessionId")
            how = "error" if step.failed else "success"
            yield "answer", f"{how}{f' with sessionId {session}' if session else ''}: {step.text}"


def _step_text(step: Step) -> str:
    return step if isinstance(step, str) else f"{step.tool} {json.dumps(step.arguments)}"


def _child_lines(child: Child) -> Iterator[tuple[str, str]]:
    yield "child", shlex.join(child.argv)
    if child.error:
        yield "it said", child.error
    elif child.model_request:
        yield "model got", " | ".join(child.model_request)
    elif child.history:
        yield "history", ", ".join(child.history)
