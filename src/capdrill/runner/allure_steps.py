"""A drill's values and evidence in the Allure result that allure-pytest is writing for its test."""

# mypy: allow-untyped-calls

from collections.abc import Mapping

import allure

from capdrill.core.untrusted import one_line, printable
from capdrill.matrix.evidence import OBSERVATIONS, Evidence
from capdrill.truth.rows import describe

_TITLE_LENGTH = 500


def tell_allure(evidence: Evidence, files: Mapping[str, str]) -> None:
    """Each row's value is a step, with its proof inside. The files of evidence are attached."""
    for seen in evidence.observations:
        value = describe(seen.value) if seen.applies else "does not apply"
        reason = f" ({seen.reason})" if seen.reason else ""
        with allure.step(one_line(f"{seen.row}: {value}{reason}", _TITLE_LENGTH)):
            for proof in seen.proofs:
                with allure.step(one_line(proof.says, _TITLE_LENGTH)):
                    if proof.excerpt:
                        _attach("excerpt", proof.excerpt)
    for name, text in {OBSERVATIONS: evidence.text(), **files}.items():
        _attach(name, text)


def _attach(name: str, text: str) -> None:
    allure.attach(printable(text), name, allure.attachment_type.TEXT)
