"""What the suite found: a verdict for each case, provider and mode."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from capdrill.core.errors import Inconclusive
from capdrill.gateway.calls import Step, Violation


class Verdict(StrEnum):
    """In the order in which they outrank each other."""

    VIOLATED = "violated"
    UNKNOWN = "unknown"
    HOLDS = "holds"


@dataclass(frozen=True)
class Finding:
    case: str
    provider: str
    mode: str
    verdict: Verdict
    reason: str = ""
    # How the gateway was configured, and what was done to it up to the verdict.
    config: str = ""
    steps: tuple[Step, ...] = ()


def verdict_of(attempt: Callable[[], object]) -> tuple[Verdict, str]:
    try:
        attempt()
    except Violation as violation:
        return Verdict.VIOLATED, str(violation)
    except Inconclusive as doubt:
        return Verdict.UNKNOWN, str(doubt)
    return Verdict.HOLDS, ""


def worst(findings: Iterable[Finding]) -> Verdict:
    """With nothing found, nothing is known."""
    found = {finding.verdict for finding in findings}
    return next((verdict for verdict in Verdict if verdict in found), Verdict.UNKNOWN)
