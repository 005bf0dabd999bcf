"""Where a row's spans lie on an agent's axis of versions, as shapes for SVG.

The axis has a slot for each known release. Where nobody knows which releases came between two
drilled ones, a nameless slot stands for them, so that the two never look like neighbours.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from capdrill.matrix.history import Shift, Span
from capdrill.matrix.runs import History
from capdrill.reports import phrases
from capdrill.reports.overview import RowPast
from capdrill.truth.records import TargetResult

TONES = 3


@dataclass(frozen=True)
class Stretch:
    """A span on the axis. Slots are counted from 0."""

    span: Span
    drilled: Sequence[int]
    # Where the next one starts, or the axis ends.
    end: int
    # The same value always gets the same tone.
    tone: int
    shift: Shift | None

    @property
    def inferred(self) -> list[range]:
        """Two versions that could not be told say nothing of those between them."""
        return [] if self.span.unknown else _holes(self.drilled)


@dataclass(frozen=True)
class Strip:
    stretches: Sequence[Stretch]
    not_known: Sequence[range]


class Axis:
    def __init__(self, history: History) -> None:
        # A version that had several engines, or several results, has a slot for each.
        self.slots: list[str] = []
        self._slot_of: dict[int, int] = {}
        results = defaultdict(list)
        for result in history.results:
            results[history.version_of(result)].append(result)
        for version in history.versions:
            if self.slots and not {self.slots[-1], version} <= history.releases.keys():
                self.slots.append("")
            self._add(version, results[version])

    def _add(self, version: str, results: Sequence[TargetResult]) -> None:
        self.slots.append(version)
        engine = results[0].engine if results else None
        values: dict[str, object] = {}
        for result in results:
            said = {row: (cell.value,) for row, cell in result.cells.items()}
            sides = (
                said | dict.fromkeys(result.not_applicable, ()) | dict.fromkeys(result.not_offered)
            )
            if result.engine != engine or any(values.get(r, it) != it for r, it in sides.items()):
                self.slots.append(version)
                engine, values = result.engine, {}
            values |= sides
            self._slot_of[id(result)] = len(self.slots) - 1

    def percent(self, slots: float) -> str:
        return f"{100 * slots / len(self.slots):.5g}%"

    def labels(self) -> list[tuple[int, str]]:
        """The page's script shows as many as there is room for."""
        firsts = (next(same) for _, same in groupby(enumerate(self.slots), lambda it: it[1]))
        return [(slot, version) for slot, version in firsts if version]

    def strip(self, past: RowPast) -> Strip:
        drilled = [
            list(dict.fromkeys(self._slot_of[id(result)] for result in span.results))
            for span in past.spans
        ]
        ends = [slots[0] for slots in drilled[1:]] + [len(self.slots)]
        shifts = {id(shift.new): shift for shift in past.shifts}
        tones: dict[str, int] = {}
        stretches = [
            Stretch(
                span,
                slots,
                end,
                tones.setdefault(repr(span.value), len(tones) % TONES),
                shifts.get(id(span.results[0])),
            )
            for span, slots, end in zip(past.spans, drilled, ends, strict=True)
        ]
        known = [
            slot
            for each in stretches
            for slot in (
                each.drilled if each.span.unknown else range(each.drilled[0], each.drilled[-1] + 1)
            )
        ]
        return Strip(stretches, _holes([-1, *known, len(self.slots)]))


def blocks(slots: Sequence[int]) -> str:
    """A path of one block for each slot. Its moves are relative, so that it packs well."""
    moves = (f"m{slot - before} 0" for before, slot in pairwise([0, *slots]))
    return "M.08 0" + "".join(f"{move}h.84v1h-.84z" for move in moves)


def bars(ranges: Iterable[range]) -> str:
    """A path of one line along each range of slots."""
    pairs = pairwise([range(0), *ranges])
    return "M0 .5" + "".join(f"m{it.start - before.stop} 0h{len(it)}" for before, it in pairs)


def _holes(slots: Sequence[int]) -> list[range]:
    return [range(one + 1, other) for one, other in pairwise(slots) if other > one + 1]


def span_value(span: Span) -> str:
    cell = span.results[0].cells.get(span.row)
    if cell:
        return phrases.value_text(cell)
    return "not offered" if span.row in span.results[0].not_offered else "does not apply"


def span_drilled(span: Span) -> str:
    """A span's versions, and never a bare range, which would read as all the versions in it."""
    drilled = span.drilled
    if len(drilled) <= 4:
        return ", ".join(drilled)
    return f"{drilled[0]}, {drilled[-1]} and {len(drilled) - 2} between them"
