"""An agent's past in words, for the page and the Markdown. None of it is escaped yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from capdrill.matrix.diff import Rank
from capdrill.matrix.history import History
from capdrill.matrix.spans import Shift, Span
from capdrill.reports import wording
from capdrill.reports.diff_view import change_details
from capdrill.reports.hazards import is_hazard
from capdrill.reports.history_view import TITLES
from capdrill.truth.versions import order

NEWEST = "The tables of values show the newest version in which each row was drilled."
RANKS = {rank: title.lower() for rank, title in TITLES.items()}
# A row that flaps every night would bury the others.
MOST_CHANGES = 8


@dataclass(frozen=True)
class RowPast:
    row: str
    spans: Sequence[Span]
    shifts: Sequence[Shift]

    @property
    def rank(self) -> Rank:
        return min((shift.rank for shift in self.shifts), key=list(Rank).index, default=Rank.OTHER)

    @property
    def compared(self) -> bool:
        """With a single result, no change could have been seen."""
        return sum(len(span.results) for span in self.spans if not span.unknown) > 1

    @property
    def versions_drilled(self) -> int:
        return len({version for span in self.spans for version in span.drilled})

    @property
    def had_hazard(self) -> bool:
        return any(is_hazard(span.results[0], self.row) for span in self.spans)

    @cached_property
    def told(self) -> list[Shift]:
        """The changes that are listed, oldest first. Those to less safe are the last to go."""
        newest_first = range(len(self.shifts) - 1, -1, -1)
        chosen = sorted(
            newest_first,
            key=lambda n: n != newest_first[0] and self.shifts[n].rank is not Rank.LESS_SAFE,
        )
        return [self.shifts[n] for n in sorted(chosen[:MOST_CHANGES])]


def has_past(history: History) -> bool:
    return len(history.results) > 1 or len(history.versions) > 1


def rows_past(history: History) -> list[RowPast]:
    """Those that changed come first, the worst of them at the top."""
    found = [RowPast(row, history.spans(row), list(history.shifts(row))) for row in history.rows]
    shown = (each for each in found if any(span.applies for span in each.spans))
    return sorted(shown, key=lambda each: (not each.shifts, list(Rank).index(each.rank)))


def extent(history: History) -> str:
    drilled = {result.version for result in history.results}
    versions = history.versions
    reach = versions[0] if len(versions) == 1 else f"{versions[0]} to {versions[-1]}"
    if not history.releases:
        return f"{reach}: {wording.counted(len(drilled), 'version')} drilled"
    later = any(order(each) > order(history.head.version) for each in versions)
    rest = f"; not drilled since {history.head.version}" if later else ""
    releases = wording.counted(len(versions), "release")
    return f"{reach}: {len(drilled)} of {releases} drilled in some row{rest}"


def unchanged(rows: Sequence[RowPast]) -> dict[str, list[RowPast]]:
    """The rows with no change, under titles that say how much that means."""
    steady = [each for each in rows if not each.shifts]
    groups = {
        "with no change seen": [each for each in steady if each.compared],
        "with too few results to compare": [each for each in steady if not each.compared],
    }
    return {f"{wording.counted(len(it), 'row')} {words}": it for words, it in groups.items() if it}


def span_value(span: Span) -> str:
    cell = span.results[0].cells.get(span.row)
    return wording.value_text(cell) if cell else "does not apply"


def span_drilled(span: Span) -> str:
    """Never a bare range, which would read as all the versions in it."""
    drilled = span.drilled
    if len(drilled) <= 4:
        return ", ".join(drilled)
    return f"{drilled[0]}, {drilled[-1]} and {len(drilled) - 2} between them"


def when(shift: Shift) -> str:
    """A version is named as the cause only if the one before it was drilled."""
    old, new = shift.old, shift.new
    if old.version == new.version:
        days = f", from {old.observed_on} to {new.observed_on}"
        return f"within {new.version}{days if old.observed_on < new.observed_on else ''}"
    if shift.between == ():
        return f"in {new.version}"
    among = f" ({wording.counted(len(shift.between), 'release')} between)" if shift.between else ""
    return f"after {old.version}, by {new.version}{among}"


def engines(shift: Shift) -> str:
    old, new = shift.old.engine, shift.new.engine
    return f"{old} → {new}" if old and new and old != new else new or ""


def steps(shift: Shift) -> list[str]:
    found = [text.replace(" -> ", " → ") for _, text in change_details(shift.changes)]
    return found if len(found) <= 4 else [*found[:3], f"and {len(found) - 3} more"]


def repetition(shift: Shift) -> str:
    return "repeated" if shift.repeated else "not repeated"


def remark(shift: Shift) -> str:
    """What changed with it that is not the agent, and so may be the cause."""
    setup = ", ".join(shift.changes[0].pair.setup_changes(shift.row))
    return setup and f"so did {setup}"
