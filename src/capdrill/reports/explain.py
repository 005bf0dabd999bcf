"""One cell's story: its place in the matrix and its evidence, for a terminal and as JSON.

A matrix is often read without its evidence, and a killed run can leave that cut short. Neither
stops a view; it says what is missing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json
from capdrill.core.observation import Proof
from capdrill.matrix.evidence import (
    HISTORY,
    RESTORE_PACKET,
    Evidence,
    evidence_file,
    evidence_folder,
    read_evidence,
    read_history,
)
from capdrill.matrix.file import cell_json
from capdrill.reports import phrases, show
from capdrill.reports.events import Moment, moment_of, timeline
from capdrill.reports.findings import Disagreement, disagreement_list, disagreements_of
from capdrill.reports.phrases import cells_of, repeat_options, run_command
from capdrill.reports.terminal import TerminalLine, hanging, quoted, section, wrap
from capdrill.truth.records import Cell, TargetResult

LAST_EVENTS = 8


@dataclass(frozen=True)
class Drilled:
    """One drill's evidence, which several cells may share."""

    folder: Path | None = None
    evidence: Evidence | None = None
    moments: dict[int, Moment] = field(default_factory=dict)
    problem: str = ""

    def timeline(self) -> list[Moment | int]:
        cited = {proof.event for proof in _proofs(self.evidence)} if self.evidence else set()
        return timeline(list(self.moments.values()), cited)


@dataclass(frozen=True)
class ExplainedCell:
    target: TargetResult
    row: str
    cell: Cell
    drilled: Drilled
    # With the agent's other surfaces.
    disagreement: Disagreement | None = None

    @property
    def question(self) -> str:
        return self.target.rows[self.row].question

    @property
    def tries(self) -> str:
        """What a line of its grid is."""
        return self.target.rows[self.row].traits.tries

    @property
    def story(self) -> str:
        return self.drilled.evidence.story if self.drilled.evidence else ""

    @property
    def proofs(self) -> list[tuple[Proof, Moment | None]]:
        seen = self.drilled.evidence and self.drilled.evidence.about(self.row)
        return [
            (proof, None if proof.event is None else self.drilled.moments.get(proof.event))
            for proof in (seen.proofs if seen else ())
        ]

    @property
    def warning(self) -> str:
        """Why the evidence does not stand behind this cell, if it does not."""
        seen = self.drilled.evidence and self.drilled.evidence.about(self.row)
        if seen and _unordered(seen.value) != _unordered(self.cell.value):
            return "The evidence is of a run that gave another value than the matrix holds."
        return self.drilled.problem

    @property
    def command(self) -> str:
        """The shell command that drills this cell again."""
        return run_command(repeat_options(self.target, self.drilled.evidence), [self.row])


def explained_cells(
    target: TargetResult, matrix_folder: Path, others: Iterable[TargetResult] = ()
) -> Iterator[ExplainedCell]:
    disputed = {each.row: each for each in disagreements_of(target, others)}
    places = {cell.evidence for cell in target.cells.values()}
    drills = {place: read_drilled(matrix_folder, place) for place in places}
    for row, cell in cells_of(target):
        yield ExplainedCell(target, row, cell, drills[cell.evidence], disputed.get(row))


def read_drilled(matrix_folder: Path, place: str, *, with_events: bool = True) -> Drilled:
    if not place:
        return Drilled(problem="The matrix names no evidence for this cell.")
    folder = evidence_folder(matrix_folder, place)
    if folder is None:
        return Drilled(problem=f"The evidence ({place}) is not beside the matrix.")
    evidence, moments = None, {}
    try:
        evidence = _checked(read_evidence(folder), folder)
        nonces: dict[int | None, list[str]] = defaultdict(list)
        for proof in _proofs(evidence):
            nonces[proof.event] += NONCE.findall(proof.excerpt)
        for event in read_history(folder) if with_events else ():
            moments[event.seq] = moment_of(event, nonces[event.seq])
    except InputError as error:
        # Reports are published, so they name no local path.
        return Drilled(folder, evidence, moments, str(error).replace(str(folder), place))
    return Drilled(folder, evidence, moments)


def _proofs(evidence: Evidence) -> list[Proof]:
    return [proof for seen in evidence.observations for proof in seen.proofs]


def _checked(evidence: Evidence, folder: Path) -> Evidence:
    proofs = _proofs(evidence)
    said = (text for proof in proofs for text in (proof.says, proof.excerpt, *proof.part))
    texts = [evidence.story, *evidence.repeat, *said]
    if all(isinstance(text, str) for text in texts) and all(
        isinstance(proof.event, int | None) for proof in proofs
    ):
        return evidence
    raise InputError(f"{evidence_file(folder)}: not readable as evidence: a field's type is wrong")


def _unordered(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, list) else value


def explanation_lines(
    explained: ExplainedCell, comparison: Iterable[TerminalLine] = ()
) -> Iterator[TerminalLine]:
    """`comparison` sets a cell through a gateway against the direct one."""
    target, cell = explained.target, explained.cell
    yield from show.masthead(target)
    yield from wrap(explained.question, f"{explained.row}: ")
    yield from hanging(show.value_of(cell), "  observed: ")
    yield from show.remark_lines(cell, "  ")
    yield from comparison
    if explained.disagreement:
        yield from show.finding_lines(disagreement_list([explained.disagreement]))
    if explained.story:
        yield from section("The drill", wrap(explained.story, "  "))
    yield from section("Proof", _proof_lines(explained))
    if cell.value is None and not explained.proofs:
        ending = list(explained.drilled.moments.values())[-LAST_EVENTS:]
        yield from section("The last events", (it for each in ending for it in _moment_lines(each)))
    if isinstance(cell.value, dict):
        title = f"Each {explained.tries} in each mode"
        yield from section(title, show.grid_lines(target, explained.row))
    yield from show.licence_lines([target])
    yield from section("Evidence", _whereabouts(explained))
    # Paths and commands are not wrapped, so that they can be copied.
    yield from section("To repeat it", [f"  {explained.command}"])


def _proof_lines(explained: ExplainedCell) -> Iterator[TerminalLine]:
    # A grid has a hundred proofs, whose requests would repeat the same conversation.
    terse = isinstance(explained.cell.value, dict)
    for number, (proof, moment) in enumerate(explained.proofs, 1):
        yield from hanging(quoted(proof.says), f"{number:>3}. ")
        if proof.excerpt:
            yield from hanging(quoted(proof.excerpt), "     > ")
        if moment:
            is_told = terse and proof.excerpt
            yield from _moment_lines(replace(moment, excerpts=()) if is_told else moment)


def _moment_lines(moment: Moment) -> Iterator[TerminalLine]:
    yield from hanging(quoted(moment.caption), "     ")
    for excerpt in moment.excerpts:
        yield from hanging(quoted(str(excerpt)), "       ")


def _whereabouts(explained: ExplainedCell) -> Iterator[str]:
    if folder := explained.drilled.folder:
        files = (evidence_file(folder), folder / HISTORY, folder / RESTORE_PACKET)
        yield from (f"  {file}" for file in files if file.exists())
    if explained.warning:
        yield from wrap(explained.warning, "  ")


def explanation_json(explained: ExplainedCell) -> dict[str, Json]:
    folder = explained.drilled.folder
    return cell_json(explained.cell) | {
        "target": explained.target.label,
        "caveats": phrases.caveats(explained.target),
        "row": explained.row,
        "question": explained.question,
        "surfaces": [
            {
                "target": side.target.label,
                "surface": side.target.surface,
                "engine": side.engine,
                "value": side.target.cells[explained.row].value,
            }
            for side in (explained.disagreement.sides if explained.disagreement else ())
        ],
        "story": explained.story,
        "proofs": [
            {"says": proof.says, "excerpt": proof.excerpt, "event": moment and asdict(moment)}
            for proof, moment in explained.proofs
        ],
        "folder": folder and str(folder),
        "file": folder and str(evidence_file(folder)),
        "warning": explained.warning,
        "command": explained.command,
    }
