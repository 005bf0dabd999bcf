"""What a report says of its agents, on the page and in Markdown: their newest cells and their past.

None of the text is escaped yet.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from capdrill.matrix.diff import Rank
from capdrill.matrix.history import Shift, Span
from capdrill.matrix.runs import History, Runs
from capdrill.matrix.through import ThroughCell, ThroughPair, ThroughVerdict, direct_half
from capdrill.reports import findings, phrases
from capdrill.reports.diff import change_details
from capdrill.reports.findings import Disagreement, FindingList, MatrixTotals, Notice, is_hazard
from capdrill.reports.history import TITLES, series_title, when
from capdrill.reports.through import sides_of
from capdrill.truth.records import Cell, DrilledSetup, TargetResult, rows_in
from capdrill.truth.rows import TOPICS, Row
from capdrill.truth.versions import order

NEWEST = "The tables of values show the newest version in which each row was drilled."
RANKS = {rank: title.lower() for rank, title in TITLES.items()}
# A row that flaps every night would bury the others.
MOST_CHANGES = 8
_FURTHER_ROWS = "Further rows"


@dataclass(frozen=True)
class ToldChange:
    """A change between two results, in words."""

    shift: Shift

    @property
    def when(self) -> str:
        between = len(self.shift.between or ())
        among = f" ({phrases.counted(between, 'release')} between)" if between else ""
        return when(self.shift) + among

    @property
    def engines(self) -> str:
        old, new = self.shift.old.engine, self.shift.new.engine
        return f"{old} → {new}" if old and new and old != new else new or ""

    @property
    def steps(self) -> list[str]:
        found = [text.replace(" -> ", " → ") for _, text in change_details(self.shift.changes)]
        return found if len(found) <= 4 else [*found[:3], f"and {len(found) - 3} more"]

    @property
    def repetition(self) -> str:
        return "repeated" if self.shift.repeated else "not repeated"

    @property
    def remark(self) -> str:
        """What changed with it that is not the release, and so may be the cause."""
        setup = ", ".join(self.shift.other_causes)
        return setup and f"so did {setup}"


@dataclass(frozen=True)
class RowPast:
    """One row of one agent, across its versions."""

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
    def told(self) -> list[ToldChange]:
        """The changes that are listed, oldest first. Those to less safe are the last to go."""
        newest_first = range(len(self.shifts) - 1, -1, -1)
        chosen = sorted(
            newest_first,
            key=lambda n: n != newest_first[0] and self.shifts[n].rank is not Rank.LESS_SAFE,
        )
        return [ToldChange(self.shifts[n]) for n in sorted(chosen[:MOST_CHANGES])]


@dataclass(frozen=True)
class AgentLine:
    """One agent in one setup: a line of the table."""

    number: int
    history: History
    # Where another line has the same agent, surface and profile.
    setting: str = ""
    # Its name without a version, which no other line has.
    key: str = ""

    @property
    def target(self) -> TargetResult:
        return self.history.head

    @property
    def name(self) -> str:
        return self.name_of(self.target)

    @property
    def agent(self) -> str:
        """Its name in whichever version."""
        return phrases.lineage_name(self.target)

    @property
    def series(self) -> str:
        """Its name over its versions, with the version of what stays fixed."""
        return self.history.walked.label(self.target)

    @property
    def title(self) -> str:
        return series_title(self.history.walked, self.target)

    @property
    def notes(self) -> list[str]:
        same = (each for each in self.history.current if each.setup == self.target.setup)
        return list(dict.fromkeys(note for each in (self.target, *same) for note in each.notes))

    def name_of(self, result: TargetResult) -> str:
        name = result.label if result.setup == self.target.setup else result.full_label
        return f"{name} ({self.setting})" if self.setting else name

    @cached_property
    def sources(self) -> dict[str, TargetResult]:
        """The rows that have a cell, each with the result that gives it."""
        newest = self.history.sources
        return {row: newest[row] for row in self.history.rows if self.cell(row)}

    def cell(self, row: str) -> Cell | None:
        source = self.history.sources.get(row)
        return source.cells.get(row) if source else None

    def why_absent(self, row: str) -> str:
        source = self.history.sources.get(row)
        reasons = {**(source or self.target).not_applicable, **(source or self.target).not_offered}
        return reasons.get(row, "Does not apply, or was not drilled")

    def older(self, row: str) -> str:
        """What sets a cell apart from the head of its line, if it is not that release's."""
        source, head = self.history.sources.get(row, self.target), self.target
        found = {
            f"in {self.history.version_of(source)}": source.setup != head.setup,
            f"with {source.engine or 'no engine'}": source.setup == head.setup
            and source.engine != head.engine,
            f"with {source.isolation} isolation": source.isolation != head.isolation,
        }
        apart = [words for words, holds in found.items() if holds]
        return " ".join(["last drilled", *apart]) if apart else ""

    @property
    def has_past(self) -> bool:
        return len(self.history.results) > 1 or len(self.history.versions) > 1

    def past(self) -> list[RowPast]:
        """The rows that changed come first, the worst of them at the top."""
        history = self.history
        found = [RowPast(row, history.spans(row), [*history.shifts(row)]) for row in history.rows]
        shown = (each for each in found if any(span.applies for span in each.spans))
        return sorted(shown, key=lambda each: (not each.shifts, list(Rank).index(each.rank)))

    @property
    def extent(self) -> str:
        """Its versions, and how many of them were drilled."""
        drilled = set(map(self.history.version_of, self.history.results))
        versions, head = self.history.versions, self.history.version_of(self.target)
        reach = versions[0] if len(versions) == 1 else f"{versions[0]} to {versions[-1]}"
        if self.target.through:
            reach = f"{self.history.walked.owner(self.target)} {reach}"
        if not self.history.releases:
            return f"{reach}: {phrases.counted(len(drilled), 'version')} drilled"
        later = any(order(each) > order(head) for each in versions)
        rest = f"; not drilled since {head}" if later else ""
        releases = phrases.counted(len(versions), "release")
        return f"{reach}: {len(drilled)} of {releases} drilled in some row{rest}"


@dataclass(frozen=True)
class Overview:
    """All that a report lays out."""

    runs: Runs

    @cached_property
    def lines(self) -> list[AgentLine]:
        lines = [AgentLine(n, each) for n, each in enumerate(self.runs.histories, 1)]
        uses = Counter(line.agent for line in lines)
        keys = Counter[str]()
        for at, line in enumerate(lines):
            setting = phrases.setting(line.target) if uses[line.agent] > 1 else ""
            keys[key := f"{line.agent} ({setting})" if setting else line.agent] += 1
            again = f" {keys[key]}" if keys[key] > 1 else ""
            lines[at] = replace(line, setting=setting, key=key + again)
        return lines

    @cached_property
    def with_past(self) -> list[AgentLine]:
        return [line for line in self.lines if line.has_past]

    @cached_property
    def rows(self) -> dict[str, Row]:
        current = self.runs.current
        meanings = rows_in(current)
        return {row: meanings[row] for row in phrases.rows_of(current)}

    @property
    def provenance(self) -> str:
        return findings.provenance(self.runs.current)

    @property
    def totals(self) -> MatrixTotals:
        return MatrixTotals.of(self.runs.totals.targets)

    @property
    def groups(self) -> dict[str, list[str]]:
        """The rows, under the titles of their tables."""
        groups: dict[str, list[str]] = {title: [] for title in (*TOPICS, _FURTHER_ROWS)}
        for name, row in self.rows.items():
            groups[row.traits.topic or _FURTHER_ROWS].append(name)
        return {title: rows for title, rows in groups.items() if rows}

    def line_of(self, result: TargetResult) -> AgentLine:
        return self._by_setup[result.setup, result.engine]

    @cached_property
    def finding_lists(self) -> list[FindingList]:
        named = [
            (line.name_of(result), result)
            for line in self.lines
            for result in (*line.history.current, *line.history.companions)
        ]
        lists = [self._gateway_list(), *findings.finding_lists(named, self.disagreements)]
        return [each for each in lists if each.notices]

    def pair_of(self, line: AgentLine, row: str) -> ThroughPair | None:
        """The newest result of a row through a gateway, with its direct half if there is one."""
        return self._pairs.get(line.number, {}).get(row)

    def compared(self, line: AgentLine, row: str) -> ThroughCell | None:
        return pair.cells[row] if (pair := self.pair_of(line, row)) else None

    @cached_property
    def _pairs(self) -> dict[int, dict[str, ThroughPair]]:
        pairs: dict[int, dict[str, ThroughPair]] = {}
        known: dict[tuple[int, int], ThroughPair] = {}
        for line in (each for each in self.lines if each.target.through):
            own = (each for each in self.lines if each.target.id == line.target.id)
            newest_first = [run for each in own for run in reversed(each.history.runs)]
            for row, source in line.history.sources.items():
                with_row = (run for run in newest_first if run.drilled(row))
                if direct := direct_half(source, with_row) or direct_half(source, newest_first):
                    pair = known.setdefault((id(direct), id(source)), ThroughPair(direct, source))
                    pairs.setdefault(line.number, {})[row] = pair
        return pairs

    def _gateway_list(self) -> FindingList:
        """The losses come first. A cell that is unknown in itself is in the list of those."""
        notices = [
            Notice(
                line.name_of(pair.through),
                [row],
                [pair.through],
                [(*sides_of(pair, row).values(), cell.reason)],
                verdict,
            )
            for verdict in ThroughVerdict
            for line in self.lines
            for row, pair in self._pairs.get(line.number, {}).items()
            if (cell := pair.cells[row]).verdict is verdict
            and (cell.differs or (verdict is ThroughVerdict.UNKNOWN and cell.through is not None))
        ]
        columns = "Target", "Row", "Directly", "Through", "Meaning"
        return FindingList("gateway", "What a gateway loses, repairs or changes", columns, notices)

    @cached_property
    def hazards(self) -> list[tuple[AgentLine, str]]:
        return [
            (line, row)
            for row in self.rows
            for line in self.lines
            if row in line.sources and is_hazard(line.sources[row], row)
        ]

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        """Surfaces are compared row by row, since their rows may be of several versions."""
        found = []
        for row in self.rows:
            sources = (line.sources[row] for line in self.lines if row in line.sources)
            found += findings.disagreements(
                replace(it, cells={row: it.cells[row]}, not_applicable={}) for it in sources
            )
        return sorted(found, key=lambda each: each.agent)

    @cached_property
    def _by_setup(self) -> dict[tuple[DrilledSetup, str | None], AgentLine]:
        """Where two lines cross, it is the line in which the result is the newest."""
        every = [(result, line) for line in self.lines for result in line.history.results]
        newest = [(result, line) for line in self.lines for result in line.history.current]
        return {(result.setup, result.engine): line for result, line in (*every, *newest)}


def unchanged(rows: Sequence[RowPast]) -> dict[str, list[RowPast]]:
    """The rows with no change, under titles that say how much that means."""
    steady = [each for each in rows if not each.shifts]
    groups = {
        "with no change seen": [each for each in steady if each.compared],
        "with too few results to compare": [each for each in steady if not each.compared],
    }
    return {f"{phrases.counted(len(it), 'row')} {words}": it for words, it in groups.items() if it}
