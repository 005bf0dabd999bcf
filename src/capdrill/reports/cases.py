"""Results in the shape that test reporters expect. JUnit and Allure know nothing else."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Step:
    title: str
    detail: str = ""


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str


@dataclass(frozen=True)
class Case:
    """One check, known by its suite and name. Its text is raw: each renderer escapes it."""

    suite: str
    name: str
    outcome: Outcome
    message: str
    steps: tuple[Step, ...] = ()
    attachments: tuple[Attachment, ...] = ()
