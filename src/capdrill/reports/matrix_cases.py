"""A cell as a test case: an overclaim fails, and an unknown is an error."""

from collections.abc import Iterator
from pathlib import Path

from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET
from capdrill.matrix.history import History, Runs
from capdrill.reports import wording
from capdrill.reports.cases import Attachment, Case, Outcome, Step
from capdrill.reports.explained_cell import ExplainedCell, explained_cells
from capdrill.reports.overview import Line, Overview
from capdrill.reports.timeline import Moment
from capdrill.truth.records import TargetResult, Verdict


def matrix_cases(runs: Runs) -> Iterator[Case]:
    for line in Overview(runs).lines:
        for result, folder in _tested(line.history):
            yield from _cases(line, result, folder)


def _tested(history: History) -> Iterator[tuple[TargetResult, Path]]:
    """Each version that a matrix has. Of a store, only the newest word on each row."""
    given = {each.result.version: each.result for each in history.found if not each.stored}
    for result in (*map(history.superseded, given.values()), *history.current):
        if row := next(iter(result.cells), None):
            yield result, history.found[history.place_of(result, row)].folder


def _cases(line: Line, target: TargetResult, folder: Path) -> Iterator[Case]:
    """CI follows a test by its name, so a row's newest result has no version in it."""
    suite = f"{line.agent} ({line.setting})" if line.setting else line.agent
    for explained in explained_cells(target, folder):
        row, outcome = explained.row, _outcome(explained)
        is_newest = line.history.newest[row].version == target.version
        yield Case(
            wording.title(suite, target),
            row if is_newest else f"{row}@{target.version}",
            outcome,
            _message(explained),
            tuple(_steps(explained)),
            tuple(_attachments(explained, outcome)),
        )


def _outcome(explained: ExplainedCell) -> Outcome:
    if wording.contradiction_of(explained.cell) is Verdict.OVERCLAIMED:
        return Outcome.FAILED
    return Outcome.UNKNOWN if explained.cell.has_unknown else Outcome.PASSED


def _message(explained: ExplainedCell) -> str:
    cell = explained.cell
    parts = [f"{explained.target.label}: {explained.row} is {wording.value_text(cell)}"]
    if cell.has_unknown:
        parts.append(wording.why_unknown(cell))
    parts += (f"{claim.verdict}: {wording.claim_text(claim)}" for claim in cell.claims)
    return "; ".join(parts)


def _steps(explained: ExplainedCell) -> Iterator[Step]:
    yield Step(explained.question, explained.story)
    for proof, moment in explained.proofs:
        lines = [proof.excerpt, *(_lines(moment) if moment else ())]
        yield Step(proof.says, "\n".join(filter(None, lines)))
    if explained.warning:
        yield Step(explained.warning)
    yield Step("To repeat it:", explained.command)


def _attachments(explained: ExplainedCell, outcome: Outcome) -> Iterator[Attachment]:
    if entries := explained.drilled.timeline():
        yield Attachment("timeline", "\n".join(line for each in entries for line in _lines(each)))
    if folder := explained.drilled.folder:
        # Whole histories are large, so only a cell that needs looking into brings its own.
        for name in [RESTORE_PACKET] if outcome is Outcome.PASSED else [RESTORE_PACKET, HISTORY]:
            if (file := folder / name).is_file() and not file.is_symlink():
                yield Attachment(name, file.read_text("utf-8", "replace"))


def _lines(entry: Moment | int) -> list[str]:
    if isinstance(entry, int):
        return [f"({wording.counted(entry, 'event')} left out)"]
    return [entry.caption, *(f"  {excerpt}" for excerpt in entry.excerpts)]
