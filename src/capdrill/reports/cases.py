"""Results as the test cases of CI: in JUnit XML, and in Allure's own model of results.

A cell is a case. An overclaim or a gateway's loss fails, and an unknown is an error.
"""

# mypy: allow-untyped-calls

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from textwrap import indent
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from allure_commons import model2 as allure
from allure_commons.logger import AllureFileLogger
from allure_commons.types import LabelType
from allure_commons.utils import md5, now, uuid4

from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET
from capdrill.matrix.runs import Runs
from capdrill.matrix.through import ThroughPair, ThroughVerdict
from capdrill.reports import phrases
from capdrill.reports.escape import flat, xml_text
from capdrill.reports.events import Moment
from capdrill.reports.explain import ExplainedCell, explained_cells
from capdrill.reports.overview import AgentLine, Overview
from capdrill.reports.through import sides_of
from capdrill.truth.records import TargetResult, Verdict


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


_JUNIT_ELEMENTS = {CaseOutcome.FAILED: "failure", CaseOutcome.UNKNOWN: "error"}
_ALLURE_STATUSES = {
    CaseOutcome.PASSED: allure.Status.PASSED,
    CaseOutcome.FAILED: allure.Status.FAILED,
    CaseOutcome.UNKNOWN: allure.Status.BROKEN,
}


@dataclass(frozen=True)
class CaseStep:
    title: str
    detail: str = ""


@dataclass(frozen=True)
class ReportedCase:
    """One check, known by its suite and name. Its text is raw: each format escapes it."""

    suite: str
    name: str
    outcome: CaseOutcome
    message: str
    steps: tuple[CaseStep, ...] = ()
    # Texts, by their names.
    attachments: Mapping[str, str] = field(default_factory=dict)


def matrix_cases(runs: Runs) -> Iterator[ReportedCase]:
    overview = Overview(runs)
    for line in overview.lines:
        for result in (*line.history.earlier, *line.history.current):
            if row := next(iter(result.cells), None):
                folder = line.history.found[line.history.place_of(result, row)].folder
                yield from _cases(overview, line, result, folder)


def _cases(
    overview: Overview, line: AgentLine, target: TargetResult, folder: Path
) -> Iterator[ReportedCase]:
    """CI follows a test by its name, so a row's newest result has no version in it."""
    suite = f"{line.series} ({line.setting})" if line.setting else line.agent
    for explained in explained_cells(target, folder):
        row = explained.row
        is_newest = line.history.sources[row].setup == target.setup
        pair = overview.pair_of(line, row) if is_newest else None
        outcome = _outcome(explained, pair.cells[row].verdict if pair else None)
        yield ReportedCase(
            phrases.title(suite, target),
            row if is_newest else f"{row}@{line.history.version_of(target)}",
            outcome,
            _message(explained, pair),
            tuple(_steps(explained)),
            dict(_attachments(explained, outcome)),
        )


def _outcome(explained: ExplainedCell, compared: ThroughVerdict | None) -> CaseOutcome:
    is_overclaimed = phrases.contradiction_of(explained.cell) is Verdict.OVERCLAIMED
    if is_overclaimed or compared is ThroughVerdict.LOST:
        return CaseOutcome.FAILED
    is_unknown = explained.cell.has_unknown or compared is ThroughVerdict.UNKNOWN
    return CaseOutcome.UNKNOWN if is_unknown else CaseOutcome.PASSED


def _message(explained: ExplainedCell, pair: ThroughPair | None) -> str:
    cell = explained.cell
    parts = [f"{explained.target.label}: {explained.row} is {phrases.value_text(cell)}"]
    if cell.has_unknown:
        parts.append(phrases.why_unknown(cell))
    if pair:
        compared = pair.cells[explained.row]
        parts.append(f"directly: {sides_of(pair, explained.row)['directly']}")
        parts.append(": ".join(filter(None, (compared.verdict, compared.reason))))
    parts += (f"{claim.verdict}: {phrases.claim_text(claim)}" for claim in cell.claims)
    return "; ".join(parts)


def _steps(explained: ExplainedCell) -> Iterator[CaseStep]:
    yield CaseStep(explained.question, explained.story)
    for proof, moment in explained.proofs:
        lines = [proof.excerpt, *(_lines(moment) if moment else ())]
        yield CaseStep(proof.says, "\n".join(filter(None, lines)))
    if explained.warning:
        yield CaseStep(explained.warning)
    yield CaseStep("To repeat it:", explained.command)


def _attachments(explained: ExplainedCell, outcome: CaseOutcome) -> Iterator[tuple[str, str]]:
    if entries := explained.drilled.timeline():
        yield "timeline", "\n".join(line for each in entries for line in _lines(each))
    if folder := explained.drilled.folder:
        # Whole histories are large, so only a cell that needs looking into brings its own.
        for name in (
            [RESTORE_PACKET] if outcome is CaseOutcome.PASSED else [RESTORE_PACKET, HISTORY]
        ):
            if (file := folder / name).is_file() and not file.is_symlink():
                yield name, file.read_text("utf-8", "replace")


def _lines(entry: Moment | int) -> list[str]:
    if isinstance(entry, int):
        return [f"({phrases.counted(entry, 'event')} left out)"]
    return [entry.caption, *(f"  {excerpt}" for excerpt in entry.excerpts)]


def junit_xml(cases: Iterable[ReportedCase], name: str = "capdrill") -> str:
    suites: dict[str, list[ReportedCase]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    root = Element("testsuites", _totals(name, [case for each in suites.values() for case in each]))
    for title, suite in suites.items():
        # Jenkins xUnit wants `skipped` on a suite, and refuses it on the root.
        element = SubElement(root, "testsuite", _totals(title, suite), skipped="0")
        element.extend(map(_testcase, suite))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, cases: Sequence[ReportedCase]) -> dict[str, str]:
    count = Counter(case.outcome for case in cases)
    return {
        "name": flat(name),
        "tests": str(len(cases)),
        "failures": str(count[CaseOutcome.FAILED]),
        "errors": str(count[CaseOutcome.UNKNOWN]),
        "time": "0",
    }


def _testcase(case: ReportedCase) -> Element:
    element = Element("testcase", classname=flat(case.suite), name=flat(case.name), time="0")
    if tag := _JUNIT_ELEMENTS.get(case.outcome):
        SubElement(element, tag, message=flat(case.message)).text = printable(case.message)
    steps = (f"{flat(step.title)}\n{indent(step.detail, '  ')}".rstrip() for step in case.steps)
    SubElement(element, "system-out").text = printable("\n".join([case.message, *steps]))
    return element


def write_allure(cases: Iterable[ReportedCase], out: Path) -> None:
    """Adds one result for each case to a folder. Other suites' results there are kept."""
    try:
        files = AllureFileLogger(out)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    for case in cases:
        files.report_result(_allure_result(case, files))


def _allure_result(case: ReportedCase, files: AllureFileLogger) -> allure.TestResult:
    """Its attachments are written first, so that no result points to one that is not there."""

    def attached(texts: Mapping[str, str]) -> Iterator[allure.Attachment]:
        for name, text in texts.items():
            source = allure.ATTACHMENT_PATTERN.format(prefix=uuid4(), ext="txt")
            files.report_attached_data(printable(text), source)
            yield allure.Attachment(flat(name), source, "text/plain")

    status, message = _ALLURE_STATUSES[case.outcome], flat(case.message)
    times = dict.fromkeys(("start", "stop"), now())
    steps = [
        allure.TestStepResult(
            name=flat(step.title),
            status=allure.Status.PASSED,
            attachments=list(attached({"detail": step.detail})) if step.detail else [],
            **times,
        )
        for step in case.steps
    ]
    # Allure follows a test from run to run by this name, so it must never change.
    digest = sha256(ascii((case.suite, case.name)).encode()).hexdigest()
    full_name = f"capdrill_report#test_{digest[:16]}"
    return allure.TestResult(
        uuid=uuid4(),
        fullName=full_name,
        historyId=md5(full_name),
        testCaseId=md5(full_name),
        name=flat(f"{case.suite}: {case.name}"),
        labels=[
            allure.Label(LabelType.PARENT_SUITE, "capdrill"),
            allure.Label(LabelType.SUITE, flat(case.suite)),
        ],
        status=status,
        statusDetails=None
        if case.outcome is CaseOutcome.PASSED
        else allure.StatusDetails(message=message),
        # A plain description would be read as Markdown.
        descriptionHtml=f"<p>{xml_text(case.message)}</p>",
        steps=[*steps, allure.TestStepResult(name=message, status=status, **times)],
        attachments=list(attached(case.attachments)),
        **times,
    )
