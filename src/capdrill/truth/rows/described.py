"""What a matrix's rows mean: as shipped, by its own descriptions, and else by their values."""

from collections.abc import Iterable
from typing import Any

from capdrill.truth.fields import Fields
from capdrill.truth.rows import ROWS, Row, Shape


class KnownRows:
    """The rows of one matrix, learnt while it is read. It may come from a later release."""

    def __init__(self, descriptions: Iterable[tuple[str, Fields]]) -> None:
        self.known = dict(ROWS)
        # Rows of a shape that is new, or is not the one that they are shipped with.
        self._unreadable: set[str] = set()
        for name, entry in descriptions:
            row = _row(name, entry)
            if row and self.known.setdefault(name, row).shape is row.shape:
                self.known[name] = self.known[name].joined(row)
            else:
                self._unreadable.add(name)
        self._described = set(self.known)

    def take(self, name: str, value: object, cell: Fields) -> bool:
        """Learns the words of a cell's value. False if there is no way to understand it."""
        if name in self.known and self.known[name].admits(value):
            return name not in self._unreadable
        shapes = [shape for shape in Shape if shape.fits(value)]
        if name in self._unreadable or not (shapes or name in self.known):
            return False
        row = self.known.get(name) or Row(name, shapes[0])
        if row.shape in shapes:
            self.known[name] = row if row.admits(value) else row.with_words(row.words_in(value))
        elif name in self._described:
            cell.fail(f"the value does not fit a {row.shape} row")
        return row.shape in shapes

    def complete(self, names: Iterable[str]) -> None:
        """A row without a description and without a value is still a row."""
        for name in names:
            self.known.setdefault(name, Row(name, Shape.TEXT))


def _row(name: str, entry: Fields) -> Row | None:
    if (shape := entry.get("shape", str)) not in tuple(Shape):
        return None

    def values(items: Any) -> tuple[str | bool, ...]:
        if not isinstance(items, list) or not all(isinstance(each, str | bool) for each in items):
            entry.fail("'ranks' and 'hazards' must list words, true or false")
        return tuple(items)

    return Row(
        name,
        Shape(shape),
        entry.get("question", str, ""),
        entry.texts("words"),
        tuple(map(values, entry.get("ranks", list, []))),
        entry.texts("yes"),
        values(entry.get("hazards", list, [])),
        entry.get("burden", bool, False),
    )
