"""What the page and the Markdown both say of the newest results. None of it is escaped yet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from capdrill.matrix.history import History, Runs
from capdrill.matrix.matrix import Matrix
from capdrill.reports import wording
from capdrill.reports.disagreements import Disagreement, disagreements
from capdrill.reports.hazards import is_hazard
from capdrill.reports.past import has_past
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.rows import Row
from capdrill.truth.vocabulary import label


@dataclass(frozen=True)
class Line:
    """One agent in one setup: a line of the table."""

    number: int
    history: History
    # Where another line has the same agent, surface and profile.
    setting: str

    @property
    def target(self) -> TargetResult:
        return self.history.head

    @property
    def name(self) -> str:
        return self.name_of(self.target)

    @property
    def agent(self) -> str:
        """In whichever version."""
        return label(self.target.id, self.target.surface, None, self.target.profile)

    @property
    def notes(self) -> list[str]:
        same = (each for each in self.history.current if each.version == self.target.version)
        return list(dict.fromkeys(note for each in (self.target, *same) for note in each.notes))

    def name_of(self, result: TargetResult) -> str:
        name = result.label if result.version == self.target.version else result.full_label
        return f"{name} ({self.setting})" if self.setting else name

    @cached_property
    def sources(self) -> dict[str, TargetResult]:
        """The rows that have a cell, each with the result that gives it."""
        newest = self.history.newest
        return {row: newest[row] for row in self.history.rows if self.cell(row)}

    def cell(self, row: str) -> Cell | None:
        source = self.history.newest.get(row)
        return source.cells.get(row) if source else None

    def why_absent(self, row: str) -> str:
        source = self.history.newest.get(row)
        return source.not_applicable[row] if source else "Does not apply, or was not drilled"

    def older(self, row: str) -> str:
        """What sets a cell apart from the head of its line, if it is not that release's."""
        source, head = self.history.newest.get(row, self.target), self.target
        found = {
            f"in {source.version}": source.version != head.version,
            f"with {source.engine or 'no engine'}": source.version == head.version
            and source.engine != head.engine,
            f"with {source.isolation} isolation": source.isolation != head.isolation,
        }
        apart = [words for words, holds in found.items() if holds]
        return " ".join(["last drilled", *apart]) if apart else ""


@dataclass(frozen=True)
class Overview:
    runs: Runs

    @cached_property
    def lines(self) -> list[Line]:
        heads = [each.head for each in self.runs.histories]
        uses = Counter(head.lineage[:3] for head in heads)
        return [
            Line(n, each, wording.setting(each.head) if uses[each.head.lineage[:3]] > 1 else "")
            for n, each in enumerate(self.runs.histories, 1)
        ]

    @cached_property
    def with_past(self) -> list[Line]:
        return [line for line in self.lines if has_past(line.history)]

    @cached_property
    def rows(self) -> dict[str, Row]:
        current = self.runs.current
        meanings = Matrix(tuple(current)).rows
        return {row: meanings[row] for row in wording.rows_of(current)}

    @property
    def provenance(self) -> str:
        return wording.provenance(Matrix(tuple(self.runs.current)))

    def line_of(self, result: TargetResult) -> Line:
        return self._by_lineage[result.lineage]

    def contradictions(self) -> list[tuple[TargetResult, wording.Contradiction]]:
        found = [
            (result, replace(each, target=name))
            for name, result in self._asked_about()
            for each in wording.contradictions(Matrix((result,)))
        ]
        return sorted(found, key=lambda pair: wording.CONTRADICTED.index(pair[1].claim.verdict))

    def gaps(self) -> list[tuple[TargetResult, wording.Gap]]:
        return [
            (result, replace(each, target=name))
            for name, result in self._asked_about()
            for each in wording.gaps(Matrix((result,)))
        ]

    @cached_property
    def hazards(self) -> list[tuple[Line, str]]:
        return [
            (line, row)
            for row in self.rows
            for line in self.lines
            if row in line.sources and is_hazard(line.sources[row], row)
        ]

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        """Row by row, since the rows of one surface may come from several versions."""
        found = []
        for row in self.rows:
            sources = (line.sources[row] for line in self.lines if row in line.sources)
            found += disagreements(
                replace(it, cells={row: it.cells[row]}, not_applicable={}) for it in sources
            )
        return sorted(found, key=lambda each: each.agent)

    def _asked_about(self) -> Iterator[tuple[str, TargetResult]]:
        for line in self.lines:
            for result in (*line.history.current, *line.history.companions):
                yield line.name_of(result), result

    @cached_property
    def _by_lineage(self) -> dict[tuple[str, ...], Line]:
        return {line.target.lineage: line for line in self.lines}
