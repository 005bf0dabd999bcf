"""Cases as JUnit XML."""

from collections import Counter
from collections.abc import Iterable, Sequence
from textwrap import indent
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from capdrill.core.untrusted import printable
from capdrill.reports.cases import Case, Outcome
from capdrill.reports.escape import flat

_ELEMENTS = {Outcome.FAILED: "failure", Outcome.UNKNOWN: "error"}


def junit_xml(cases: Iterable[Case], name: str = "capdrill") -> str:
    suites: dict[str, list[Case]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    root = Element("testsuites", _totals(name, [case for each in suites.values() for case in each]))
    for title, suite in suites.items():
        # Jenkins xUnit wants `skipped` on a suite, and refuses it on the root.
        element = SubElement(root, "testsuite", _totals(title, suite), skipped="0")
        element.extend(map(_testcase, suite))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, cases: Sequence[Case]) -> dict[str, str]:
    count = Counter(case.outcome for case in cases)
    return {
        "name": flat(name),
        "tests": str(len(cases)),
        "failures": str(count[Outcome.FAILED]),
        "errors": str(count[Outcome.UNKNOWN]),
        "time": "0",
    }


def _testcase(case: Case) -> Element:
    element = Element("testcase", classname=flat(case.suite), name=flat(case.name), time="0")
    if tag := _ELEMENTS.get(case.outcome):
        SubElement(element, tag, message=flat(case.message)).text = printable(case.message)
    steps = (f"{flat(step.title)}\n{indent(step.detail, '  ')}".rstrip() for step in case.steps)
    SubElement(element, "system-out").text = printable("\n".join([case.message, *steps]))
    return element
