"""The policy file: what the gate requires, and what it forgives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from capdrill.core.names import DEFAULT_PROFILE, Selector
from capdrill.core.rows import ROWS, Shape
from capdrill.inputs.claims.naming import Column, Naming, agent_key, column_key
from capdrill.inputs.yamldoc import Doc, read_yaml
from capdrill.results.matrix import TargetResult
from capdrill.results.waivers import Waiver, read_selector, read_waivers

FORMAT_VERSION = 1
DEFAULT_MAX_AGE_DAYS = 30

_KEYS = (
    *("format_version", "targets", "rows", "max_age_days", "waivers"),
    *("agents", "columns", "columns_without_a_row"),
)
_NO_ROW = "none"

T = TypeVar("T")


@dataclass(frozen=True)
class Requirement:
    target: Selector
    # Empty: the policy's rows.
    rows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policy:
    # Empty: those that the claims name, else all those of the matrix and of the baseline.
    targets: tuple[Requirement, ...] = ()
    # Empty: those that the question is about.
    rows: tuple[str, ...] = ()
    max_age_days: int = DEFAULT_MAX_AGE_DAYS
    waivers: tuple[Waiver, ...] = ()
    naming: Naming = field(default_factory=Naming)
    # A claim in a column that has no row keeps the gate from passing.
    needs_a_row: bool = False
    path: Path | None = None


def selects(selector: Selector, target: TargetResult) -> bool:
    """A name means what it means to `run`: `codex` is not codex/cli. Any version will do."""
    setup = selector.surface or "acp", selector.profile or DEFAULT_PROFILE
    return target.matches(selector) and (target.surface, target.profile) == setup


def read_policy(path: Path) -> Policy:
    root = read_yaml(path)
    root.check_format(FORMAT_VERSION)
    fields = root.fields(_KEYS)
    targets, age, waivers = (fields.get(key) for key in ("targets", "max_age_days", "waivers"))
    rowless = fields.get("columns_without_a_row")
    return Policy(
        targets=tuple(map(_requirement, targets.items())) if targets else (),
        rows=_rows(fields.get("rows")),
        max_age_days=age.number() if age else DEFAULT_MAX_AGE_DAYS,
        waivers=read_waivers(waivers, ROWS) if waivers else (),
        naming=Naming(
            _by_name(fields.get("agents"), agent_key, read_selector),
            _by_name(fields.get("columns"), column_key, _column),
        ),
        needs_a_row=bool(rowless and rowless.word(("count", "fail"), "choice") == "fail"),
        path=path,
    )


def _by_name(doc: Doc | None, key: Callable[[str], str], read: Callable[[Doc], T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in doc.pairs() if doc else ():
        if found.setdefault(key(name.text()), meant := read(value)) != meant:
            name.fail(f"{name.text()!r} is given twice, in two spellings")
    return found


def _column(doc: Doc) -> Column | None:
    if not doc.is_mapping:
        row = doc.word((*ROWS, _NO_ROW), "row")
        return None if row == _NO_ROW else Column(row)
    fields = doc.fields(("row", "way"), required=("row", "way"))
    meant = ROWS[fields["row"].word(ROWS, "row")]
    if meant.shape is not Shape.WAYS:
        doc.fail(f"{meant.name} has no ways")
    return Column(meant.name, fields["way"].word(meant.words, "way"))


def _requirement(doc: Doc) -> Requirement:
    if not doc.is_mapping:
        return Requirement(read_selector(doc))
    fields = doc.fields(("target", "rows"), required=["target"])
    return Requirement(read_selector(fields["target"]), _rows(fields.get("rows")))


def _rows(doc: Doc | None) -> tuple[str, ...]:
    return tuple(row.word(ROWS, "row") for row in doc.items()) if doc else ()
