"""All that is known about one cell: its place in the matrix, and its evidence if that is at hand.

A matrix is often read without its evidence, and a killed run can leave that cut short. Neither
stops a report; it says what is missing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.history import NONCE
from capdrill.core.observation import Proof
from capdrill.matrix.evidence import (
    Evidence,
    evidence_file,
    evidence_folder,
    read_evidence,
    read_history,
)
from capdrill.reports.disagreements import Disagreement, disagreements_of
from capdrill.reports.entries import repeat_options, run_command
from capdrill.reports.timeline import Moment, moment_of, timeline
from capdrill.reports.wording import cells_of
from capdrill.truth.records import Cell, TargetResult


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
        quoted: dict[int | None, list[str]] = defaultdict(list)
        for proof in _proofs(evidence):
            quoted[proof.event] += NONCE.findall(proof.excerpt)
        for event in read_history(folder) if with_events else ():
            moments[event.seq] = moment_of(event, quoted[event.seq])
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
