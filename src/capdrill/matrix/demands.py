"""The values that a policy requires, and whether a cell has them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from capdrill.core.files.yamldoc import FLAGS, Doc
from capdrill.truth.records import Cell
from capdrill.truth.rows import Grid, Row, Shape, describe

GOOD, ANY, NONE = "good", "any", "none"


class Need(Enum):
    ONE_OF = auto()
    ALL_OF = auto()
    AT_MOST = auto()
    # It lifts, for one target, what the policy requires of all.
    NOTHING = auto()


class Ruling(NamedTuple):
    # None: the cell does not decide it.
    met: bool | None
    why: str = ""


@dataclass(frozen=True)
class Demand:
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

    def judged_on(self, cell: Cell) -> Ruling:
        value = cell.value
        if value is None:
            return Ruling(None, cell.reason)
        if isinstance(value, dict):
            return self._in_grid(value)
        if isinstance(value, list):
            return self._of_ways(value, set(cell.untried) - set(value))
        return Ruling(value in self.words, f"it is {describe(value)}")

    def _in_grid(self, grid: Grid) -> Ruling:
        mode, command = self.part or ("", "")
        if mode not in grid:
            return Ruling(None, f"its modes are {describe(list(grid))}")
        got = grid[mode].get(command)
        return (
            Ruling(got in self.words, f"it is {got}") if got else Ruling(None, "it has no outcome")
        )

    def _of_ways(self, works: list[str], untried: set[str]) -> Ruling:
        # Whatever the untried ways would show lies between these two.
        answers = {self._holds(set(works)), self._holds({*works, *untried})}
        if len(answers) > 1:
            return Ruling(None, f"{describe(sorted(untried))} could not be tried")
        return Ruling(answers.pop(), f"it is {describe(works)}")

    def _holds(self, ways: set[str]) -> bool:
        if self.need is Need.ONE_OF:
            return not ways.isdisjoint(self.words)
        return (
            ways.issuperset(self.words) if self.need is Need.ALL_OF else ways.issubset(self.words)
        )


def read_demands(doc: Doc | None, rows: Mapping[str, Row]) -> tuple[Demand, ...]:
    """A mapping of rows to values, or a list in which a bare row asks for its good value."""
    found: dict[str, list[Demand]] = {}
    for item in doc.items() if doc else ():
        for name, value in item.pairs() if item.is_mapping else [(item, None)]:
            row = rows[name.word(rows, "row")]
            if row.name in found:
                name.fail(f"{row.name!r} is given twice")
            found[row.name] = list(_demands(row, value)) if value else [_good(row, name)]
    return tuple(demand for demands in found.values() for demand in demands)


def _demands(row: Row, doc: Doc) -> Iterator[Demand]:
    if doc.is_empty or (doc.is_mapping and not doc.pairs()):
        doc.fail(f"{row.name} needs a value, such as `{GOOD}`")
    word = "" if doc.is_list or doc.is_mapping else doc.text().strip().lower()
    special = word not in row.words
    if special and word == ANY:
        yield _demand(row, doc, Need.NOTHING, ())
    elif special and (word == GOOD or (FLAGS.get(word) and row.words)):
        yield _good(row, doc)
    elif row.shape is Shape.GRID:
        yield from _in_grid(row, doc)
    elif row.shape is Shape.FLAG:
        yield _demand(row, doc, Need.ONE_OF, (doc.flag(),))
    elif row.shape is not Shape.WAYS:
        yield _demand(row, doc, Need.ONE_OF, _words(row, doc))
    elif (special and (word == NONE or word in FLAGS)) or not doc.items():
        yield _demand(row, doc, Need.AT_MOST, ())
    else:
        yield _demand(row, doc, Need.AT_MOST if row.burden else Need.ALL_OF, _words(row, doc))


def _in_grid(row: Row, doc: Doc) -> Iterator[Demand]:
    for mode, commands in doc.pairs() if doc.is_mapping else [(doc, doc)]:
        if not (commands.is_mapping and commands.pairs()):
            commands.fail(f"{row.name} takes {{MODE: {{COMMAND: OUTCOME}}}}")
        for command, outcomes in commands.pairs():
            part = mode.text(), command.text()
            yield _demand(row, outcomes, Need.ONE_OF, _words(row, outcomes), part)


def _good(row: Row, doc: Doc) -> Demand:
    if row.shape is Shape.WAYS and not row.burden:
        # Where no one word is a yes, the words are not other ways to one end.
        return _demand(row, doc, Need.ONE_OF if row.yes else Need.ALL_OF, row.yes or row.words)
    if row.shape in (Shape.FLAG, Shape.CHOICE) and len(row.ranks) > 1:
        return _demand(row, doc, Need.ONE_OF, row.yes or row.ranks[0])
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


def _demand(
    row: Row, doc: Doc, need: Need, words: tuple[str | bool, ...], part: tuple[str, ...] = ()
) -> Demand:
    return Demand(row.name, need, words, f"{doc.path.name}:{doc.line}", part)
