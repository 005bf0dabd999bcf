"""The policy file: what the gate requires, and what it forgives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from capdrill.claims.everyday import Column
from capdrill.claims.naming import Naming, agent_key, cell_key, column_key
from capdrill.claims.words import NONE
from capdrill.core.files.text import read_text, refuse_endless_numbers
from capdrill.core.files.yamldoc import FLAGS, Doc, parse_yaml
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.matrix.demands import Demand, read_demands
from capdrill.matrix.waivers import Waiver, read_selector, read_waivers
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Shape
from capdrill.truth.vocabulary import DEFAULT_PROFILE, MAX_AGE_DAYS

FORMAT_VERSION = 1

_NAMES = ("agents", "columns", "cells")
_KEYS = (
    *("format_version", "targets", "rows", "require", "infer", "max_age_days", "waivers"),
    *(*_NAMES, "columns_without_a_row"),
)
_BASES = ("between", "carried")

T = TypeVar("T")


@dataclass(frozen=True)
class Requirement:
    target: Selector
    # Empty: the policy's rows.
    rows: tuple[str, ...] = ()
    # They take the place of the policy's, row by row.
    demands: tuple[Demand, ...] = ()
    # Its version was not written in the file, but is the newest that a store has for its pin.
    floats: bool = False


@dataclass(frozen=True)
class Policy:
    # Empty: those that the claims name, else all those of the matrix and of the baseline.
    targets: tuple[Requirement, ...] = ()
    # Empty: those that the question is about.
    rows: tuple[str, ...] = ()
    max_age_days: int = MAX_AGE_DAYS
    waivers: tuple[Waiver, ...] = ()
    naming: Naming = field(default_factory=Naming)
    # A claim in a column that has no row keeps the gate from passing.
    needs_a_row: bool = False
    path: Path | None = None
    demands: tuple[Demand, ...] = ()
    # The bases on which a cell that was not drilled may be inferred.
    infer: tuple[str, ...] = ()
    # Only a limit that the file states holds for a version that was drilled as it was released.
    states_age: bool = False
    # Its `agents`, `columns` and `cells`, as they are written.
    names: Mapping[str, Json] = field(default_factory=dict)


def selects(selector: Selector, target: TargetResult) -> bool:
    """A name means what it means to `run`: `codex` is not codex/cli. Any version will do."""
    setup = selector.surface or "acp", selector.profile or DEFAULT_PROFILE
    return selector.matches(target) and (target.surface, target.profile) == setup


def read_policy(path: Path | None, known: Naming | None = None) -> Policy:
    """`known` has the rows and surfaces that it may name."""
    known = known or Naming()
    if path is None:
        return Policy(naming=known)
    text = read_text(path)
    root = parse_yaml(text, path)
    refuse_endless_numbers(text, path)
    root.check_format(FORMAT_VERSION)
    fields = root.fields(_KEYS)
    targets, age, waivers = (fields.get(key) for key in ("targets", "max_age_days", "waivers"))
    rowless = fields.get("columns_without_a_row")
    return Policy(
        targets=tuple(_requirement(each, known) for each in targets.items()) if targets else (),
        rows=_rows(fields.get("rows"), known),
        max_age_days=age.number() if age else MAX_AGE_DAYS,
        waivers=read_waivers(waivers, known.rows, surfaces=known.surfaces) if waivers else (),
        naming=replace(
            known,
            agents=_by_name(fields.get("agents"), agent_key, lambda doc: _agent(doc, known)),
            columns=_by_name(fields.get("columns"), column_key, lambda doc: _column(doc, known)),
            cells=_by_name(fields.get("cells"), cell_key, Doc.text),
        ),
        needs_a_row=bool(rowless and rowless.word(("count", "fail"), "choice") == "fail"),
        path=path,
        demands=read_demands(fields.get("require"), known.rows),
        infer=_bases(fields.get("infer")),
        states_age=age is not None,
        names={key: fields[key].data() for key in _NAMES if key in fields},
    )


def _bases(doc: Doc | None) -> tuple[str, ...]:
    if doc and not doc.is_list and (flag := FLAGS.get(doc.text().strip().lower())) is not None:
        return _BASES if flag else ()
    return tuple(each.word(_BASES, "kind of inference") for each in doc.items()) if doc else ()


def _by_name(doc: Doc | None, key: Callable[[str], str], read: Callable[[Doc], T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in doc.pairs() if doc else ():
        if found.setdefault(key(name.text()), meant := read(value)) != meant:
            name.fail(f"{name.text()!r} is given twice, in two spellings")
    return found


def _column(doc: Doc, known: Naming) -> Column | None:
    if not doc.is_mapping:
        row = doc.word((*known.rows, NONE), "row")
        return None if row == NONE else Column(row)
    fields = doc.fields(("row", "way"), required=("row", "way"))
    meant = known.rows[fields["row"].word(known.rows, "row")]
    if meant.shape is not Shape.WAYS:
        doc.fail(f"{meant.name} has no ways")
    return Column(meant.name, fields["way"].word(meant.words, "way"))


def _agent(doc: Doc, known: Naming) -> Selector | None:
    return None if doc.text().strip().lower() == NONE else _selector(doc, known)


def _selector(doc: Doc, known: Naming) -> Selector:
    return read_selector(doc, known.surfaces)


def _requirement(doc: Doc, known: Naming) -> Requirement:
    if not doc.is_mapping:
        return Requirement(_selector(doc, known))
    fields = doc.fields(("target", "rows", "require"), required=["target"])
    rows, demands = (
        _rows(fields.get("rows"), known),
        read_demands(fields.get("require"), known.rows),
    )
    return Requirement(_selector(fields["target"], known), rows, demands)


def _rows(doc: Doc | None, known: Naming) -> tuple[str, ...]:
    return tuple(row.word(known.rows, "row") for row in doc.items()) if doc else ()
