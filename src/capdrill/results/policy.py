"""The policy file: what the gate requires, and what it forgives."""

from dataclasses import dataclass
from pathlib import Path

from capdrill.core.names import DEFAULT_PROFILE, Selector
from capdrill.core.rows import ROWS
from capdrill.inputs.yamldoc import Doc, read_yaml
from capdrill.results.matrix import TargetResult
from capdrill.results.waivers import Waiver, read_selector, read_waivers

FORMAT_VERSION = 1
DEFAULT_MAX_AGE_DAYS = 30


@dataclass(frozen=True)
class Requirement:
    target: Selector
    # Empty: the policy's rows.
    rows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policy:
    # Empty: all those of the matrix and of the baseline. The same holds for rows.
    targets: tuple[Requirement, ...] = ()
    rows: tuple[str, ...] = ()
    max_age_days: int = DEFAULT_MAX_AGE_DAYS
    waivers: tuple[Waiver, ...] = ()


def selects(selector: Selector, target: TargetResult) -> bool:
    """A name means what it means to `run`: `codex` is not codex/cli. Any version will do."""
    setup = selector.surface or "acp", selector.profile or DEFAULT_PROFILE
    return target.matches(selector) and (target.surface, target.profile) == setup


def read_policy(path: Path) -> Policy:
    root = read_yaml(path)
    root.check_format(FORMAT_VERSION)
    fields = root.fields(("format_version", "targets", "rows", "max_age_days", "waivers"))
    targets, age, waivers = (fields.get(key) for key in ("targets", "max_age_days", "waivers"))
    return Policy(
        targets=tuple(map(_requirement, targets.items())) if targets else (),
        rows=_rows(fields.get("rows")),
        max_age_days=age.number() if age else DEFAULT_MAX_AGE_DAYS,
        waivers=read_waivers(waivers, ROWS) if waivers else (),
    )


def _requirement(doc: Doc) -> Requirement:
    if not doc.is_mapping:
        return Requirement(read_selector(doc))
    fields = doc.fields(("target", "rows"), required=["target"])
    return Requirement(read_selector(fields["target"]), _rows(fields.get("rows")))


def _rows(doc: Doc | None) -> tuple[str, ...]:
    return tuple(row.word(ROWS, "row") for row in doc.items()) if doc else ()
