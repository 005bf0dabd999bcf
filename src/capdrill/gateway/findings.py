"""What the suite found: a verdict for each case, provider and mode."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from capdrill.core.errors import Inconclusive
from capdrill.gateway.calls import Step, Violation


class CheckVerdict(StrEnum):
    """In the order in which they outrank each other."""

    VIOLATED = "violated"
    UNKNOWN = "unknown"
    HOLDS = "holds"


@dataclass(frozen=True)
class Finding:
    case: str
    provider: str
    mode: str
    verdict: CheckVerdict
    reason: str = ""
    # How the gateway was configured, and what was done to it up to the verdict.
    config: str = ""
    steps: tuple[Step, ...] = ()


def verdict_of(attempt: Callable[[], object]) -> tuple[CheckVerdict, str]:
    try:
        attempt()
    except Violation as violation:
        return CheckVerdict.VIOLATED, str(violation)
    except Inconclusive as doubt:
        return CheckVerdict.UNKNOWN, str(doubt)
    return CheckVerdict.HOLDS, ""


def worst(findings: Iterable[Finding]) -> CheckVerdict:
    """With nothing found, nothing is known."""
    found = {finding.verdict for finding in findings}
    return next((verdict for verdict in CheckVerdict if verdict in found), CheckVerdict.UNKNOWN)
