"""The policy file: the targets, rows and values that it requires, and the names that it gives.

Whether a cell has a required value is decided here too. What a cell leaves open, such as a way that
could not be tried, neither meets a requirement nor breaks it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from capdrill.claims.claim import NONE, Column
from capdrill.claims.names import Naming, agent_key, cell_key, column_key
from capdrill.core.files.text import read_text, refuse_endless_numbers
from capdrill.core.files.yamldoc import FLAGS, Doc, parse_yaml
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.matrix.gate.waivers import Waiver, read_selector, read_waivers
from capdrill.truth.records import Cell
from capdrill.truth.rows import Grid, Row, Shape, describe
from capdrill.truth.vocabulary import MAX_AGE_DAYS

FORMAT_VERSION = 1

GOOD, ANY = "good", "any"

_NAMES = ("agents", "columns", "cells")
_KEYS = (
    *("format_version", "targets", "rows", "require", "infer", "max_age_days", "waivers"),
    *(*_NAMES, "columns_without_a_row"),
)
_BASES = ("between", "carried")

T = TypeVar("T")


class Need(Enum):
    ONE_OF = auto()
    ALL_OF = auto()
    AT_MOST = auto()
    # It lifts, for one target, what the policy requires of all.
    NOTHING = auto()


class Compliance(NamedTuple):
    # None: the cell does not decide it.
    met: bool | None
    why: str = ""


@dataclass(frozen=True)
class RequiredValue:
    """What the policy requires of one row, or of one command in a grid."""

    row: str
    need: Need
    words: tuple[str | bool, ...]
    source: str
    # In a grid: a mode and a command.
    part: tuple[str, ...] = ()

    def __str__(self) -> str:
        words = [describe(word) for word in self.words]
        if self.need is Need.AT_MOST:
            return f"at most {' and '.join(words)}" if words else NONE
        wanted = (" or " if self.need is Need.ONE_OF else " and ").join(words)
        return wanted + (" for `{1}` in {0}".format(*self.part) if self.part else "")

    def judged_on(self, cell: Cell) -> Compliance:
        value = cell.value
        if value is None:
            return Compliance(None, cell.reason)
        if isinstance(value, dict):
            return self._in_grid(value)
        if isinstance(value, list):
            return self._of_ways(value, set(cell.untried) - set(value))
        return Compliance(value in self.words, f"it is {describe(value)}")

    def _in_grid(self, grid: Grid) -> Compliance:
        mode, command = self.part or ("", "")
        if mode not in grid:
            return Compliance(None, f"its modes are {describe(list(grid))}")
        got = grid[mode].get(command)
        if not got:
            return Compliance(None, "it has no outcome")
        return Compliance(got in self.words, f"it is {got}")

    def _of_ways(self, works: list[str], untried: set[str]) -> Compliance:
        # Whatever the untried ways would show lies between these two.
        answers = {self._holds(set(works)), self._holds({*works, *untried})}
        if len(answers) > 1:
            return Compliance(None, f"{describe(sorted(untried))} could not be tried")
        return Compliance(answers.pop(), f"it is {describe(works)}")

    def _holds(self, ways: set[str]) -> bool:
        if self.need is Need.ONE_OF:
            return not ways.isdisjoint(self.words)
        return (
            ways.issuperset(self.words) if self.need is Need.ALL_OF else ways.issubset(self.words)
        )


@dataclass(frozen=True)
class RequiredTarget:
    target: Selector
    # Empty: the policy's rows.
    rows: tuple[str, ...] = ()
    # They take the place of the policy's, row by row.
    values: tuple[RequiredValue, ...] = ()
    # Its version was not written in the file, but is the newest that a store has for its pin.
    floats: bool = False


@dataclass(frozen=True)
class Policy:
    # Empty: those that the claims name, else all those of the matrix and of the baseline.
    targets: tuple[RequiredTarget, ...] = ()
    # Empty: those that the question is about.
    rows: tuple[str, ...] = ()
    max_age_days: int = MAX_AGE_DAYS
    waivers: tuple[Waiver, ...] = ()
    naming: Naming = field(default_factory=Naming)
    # A claim in a column that has no row keeps the gate from passing.
    needs_a_row: bool = False
    path: Path | None = None
    values: tuple[RequiredValue, ...] = ()
    # The bases on which a cell that was not drilled may be inferred.
    infer: tuple[str, ...] = ()
    # Only a limit that the file states holds for a version that was drilled as it was released.
    states_age: bool = False
    # Its `agents`, `columns` and `cells`, as they are written.
    names: Mapping[str, Json] = field(default_factory=dict)


def read_policy(path: Path | None, known: Naming | None = None) -> Policy:
    """The policy in a file, which may name the rows and surfaces that `known` has."""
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
    agents, columns, cells = (fields[key].pairs() if key in fields else [] for key in _NAMES)
    return Policy(
        targets=tuple(_required_target(each, known) for each in targets.items()) if targets else (),
        rows=_rows(fields.get("rows"), known),
        max_age_days=age.number() if age else MAX_AGE_DAYS,
        waivers=read_waivers(waivers, known.rows, surfaces=known.surfaces) if waivers else (),
        naming=replace(
            known,
            agents=_by_name(agents, agent_key, lambda doc: _agent(doc, known)),
            columns=_by_name(columns, column_key, lambda doc: _column(doc, known)),
            cells=_by_name([it for it in cells if not it[1].is_mapping], cell_key, Doc.text),
            cells_under=_by_name(
                [it for it in cells if it[1].is_mapping],
                column_key,
                lambda doc: _by_name(doc.pairs(), cell_key, Doc.text),
            ),
        ),
        needs_a_row=bool(rowless and rowless.word(("count", "fail"), "choice") == "fail"),
        path=path,
        values=_required_values(fields.get("require"), known.rows),
        infer=_bases(fields.get("infer")),
        states_age=age is not None,
        names={key: fields[key].data() for key in _NAMES if key in fields},
    )


def _bases(doc: Doc | None) -> tuple[str, ...]:
    if doc and not doc.is_list and (flag := FLAGS.get(doc.text().strip().lower())) is not None:
        return _BASES if flag else ()
    return tuple(each.word(_BASES, "kind of inference") for each in doc.items()) if doc else ()


def _by_name(
    pairs: list[tuple[Doc, Doc]], key: Callable[[str], str], read: Callable[[Doc], T]
) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in pairs:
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


def _required_target(doc: Doc, known: Naming) -> RequiredTarget:
    if not doc.is_mapping:
        return RequiredTarget(_selector(doc, known))
    fields = doc.fields(("target", "rows", "require"), required=["target"])
    rows = _rows(fields.get("rows"), known)
    values = _required_values(fields.get("require"), known.rows)
    return RequiredTarget(_selector(fields["target"], known), rows, values)


def _rows(doc: Doc | None, known: Naming) -> tuple[str, ...]:
    return tuple(row.word(known.rows, "row") for row in doc.items()) if doc else ()


def _required_values(doc: Doc | None, rows: Mapping[str, Row]) -> tuple[RequiredValue, ...]:
    """`require` maps rows to values. In a list, a bare row asks for its good value."""
    found: dict[str, list[RequiredValue]] = {}
    for item in doc.items() if doc else ():
        for name, value in item.pairs() if item.is_mapping else [(item, None)]:
            row = rows[name.word(rows, "row")]
            if row.name in found:
                name.fail(f"{row.name!r} is given twice")
            found[row.name] = list(_values_of(row, value)) if value else [_good(row, name)]
    return tuple(chain.from_iterable(found.values()))


def _values_of(row: Row, doc: Doc) -> Iterator[RequiredValue]:
    if doc.is_empty or (doc.is_mapping and not doc.pairs()):
        doc.fail(f"{row.name} needs a value, such as `{GOOD}`")
    word = "" if doc.is_list or doc.is_mapping else doc.text().strip().lower()
    special = word not in row.words
    if special and word == ANY:
        yield _value(row, doc, Need.NOTHING, ())
    elif special and (word == GOOD or (FLAGS.get(word) and row.words)):
        yield _good(row, doc)
    elif row.shape is Shape.GRID:
        yield from _in_grid(row, doc)
    elif row.shape is Shape.FLAG:
        yield _value(row, doc, Need.ONE_OF, (doc.flag(),))
    elif row.shape is not Shape.WAYS:
        yield _value(row, doc, Need.ONE_OF, _words(row, doc))
    elif (special and (word == NONE or word in FLAGS)) or not doc.items():
        yield _value(row, doc, Need.AT_MOST, ())
    else:
        yield _value(row, doc, Need.AT_MOST if row.burden else Need.ALL_OF, _words(row, doc))


def _in_grid(row: Row, doc: Doc) -> Iterator[RequiredValue]:
    for mode, commands in doc.pairs() if doc.is_mapping else [(doc, doc)]:
        if not (commands.is_mapping and commands.pairs()):
            commands.fail(f"{row.name} takes {{MODE: {{COMMAND: OUTCOME}}}}")
        for command, outcomes in commands.pairs():
            part = mode.text(), command.text()
            yield _value(row, outcomes, Need.ONE_OF, _words(row, outcomes), part)


def _good(row: Row, doc: Doc) -> RequiredValue:
    if row.shape is Shape.WAYS and not row.burden:
        # Where no one word is a yes, the words are not other ways to one end.
        return _value(row, doc, Need.ONE_OF if row.yes else Need.ALL_OF, row.yes or row.words)
    if row.shape in (Shape.FLAG, Shape.CHOICE) and len(row.ranks) > 1:
        return _value(row, doc, Need.ONE_OF, row.yes or row.ranks[0])
    if row.shape is Shape.GRID:
        doc.fail(f"{row.name} has no one good value. It takes {{MODE: {{COMMAND: OUTCOME}}}}")
    choices = f": {', '.join(row.words)}" if row.words else ""
    doc.fail(f"no value of {row.name} is the good one. Name those that you accept{choices}")


def _words(row: Row, doc: Doc) -> tuple[str, ...]:
    if not doc.items():
        doc.fail(f"{row.name} needs at least one value")
    if row.shape is Shape.TEXT:
        return tuple(text.strip() for text in doc.texts())
    return tuple(item.word(row.words, f"value of {row.name}") for item in doc.items())


def _value(
    row: Row, doc: Doc, need: Need, words: tuple[str | bool, ...], part: tuple[str, ...] = ()
) -> RequiredValue:
    return RequiredValue(row.name, need, words, f"{doc.path.name}:{doc.line}", part)
