"""Cases as JUnit XML."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from capdrill.reports.cases import Case, Outcome
from capdrill.reports.escape import flat, xml_text

_ELEMENTS = {Outcome.FAILED: "failure", Outcome.UNKNOWN: "error"}


def junit_xml(cases: Iterable[Case], name: str = "capdrill") -> str:
    suites: dict[str, list[Case]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    everything = [case for suite in suites.values() for case in suite]
    lines = ['<?xml version="1.0" encoding="utf-8"?>', f"<testsuites {_totals(name, everything)}>"]
    for title, suite in suites.items():
        lines.append(f"  <testsuite {_totals(title, suite)}>")
        lines += (line for case in suite for line in _testcase(case))
        lines.append("  </testsuite>")
    return "\n".join([*lines, "</testsuites>", ""])


def _totals(name: str, cases: Sequence[Case]) -> str:
    count = Counter(case.outcome for case in cases)
    return (
        f'name={_quoted(name)} tests="{len(cases)}" failures="{count[Outcome.FAILED]}" '
        f'errors="{count[Outcome.UNKNOWN]}" skipped="0" time="0"'
    )


def _testcase(case: Case) -> Iterator[str]:
    yield f'    <testcase classname={_quoted(case.suite)} name={_quoted(case.name)} time="0">'
    if tag := _ELEMENTS.get(case.outcome):
        yield f"      <{tag} message={_quoted(case.message)}>{xml_text(case.message)}</{tag}>"
    steps = (f"{flat(step.title)}\n{indent(step.detail, '  ')}".rstrip() for step in case.steps)
    output = "\n".join([case.message, *steps])
    yield f"      <system-out>{xml_text(output)}</system-out>"
    yield "    </testcase>"


def _quoted(text: str) -> str:
    return f'"{xml_text(flat(text))}"'
