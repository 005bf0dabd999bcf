"""What the suite that allure_results writes does with each case."""

# mypy: allow-untyped-calls

import pickle
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

import allure
import pytest

from capdrill.core.errors import Inconclusive
from capdrill.core.untrusted import printable
from capdrill.reports.cases import Case, Outcome
from capdrill.reports.escape import flat, xml_text


def tests_from(path: Path) -> dict[str, Callable[[], None]]:
    """Allure follows a test from run to run by its name, so that comes from the case's own."""
    cases: list[Case] = pickle.loads(path.read_bytes())
    return {
        f"test_{sha256(ascii((case.suite, case.name)).encode()).hexdigest()[:16]}": _test(case)
        for case in cases
    }


def _test(case: Case) -> Callable[[], None]:
    return lambda: _replay(case)


def _replay(case: Case) -> None:
    allure.dynamic.parent_suite("capdrill")
    allure.dynamic.suite(flat(case.suite))
    allure.dynamic.title(flat(f"{case.suite}: {case.name}"))
    # A plain description would be read as Markdown.
    allure.dynamic.description_html(f"<p>{xml_text(case.message)}</p>")
    for step in case.steps:
        with allure.step(flat(step.title)):
            if step.detail:
                _attach("detail", step.detail)
    for attachment in case.attachments:
        _attach(attachment.name, attachment.text)

    with allure.step(message := flat(case.message)):
        if case.outcome is Outcome.FAILED:
            pytest.fail(message, pytrace=False)
        if case.outcome is Outcome.UNKNOWN:
            raise Inconclusive(message)


def _attach(name: str, text: str) -> None:
    allure.attach(printable(text), flat(name), allure.attachment_type.TEXT)
