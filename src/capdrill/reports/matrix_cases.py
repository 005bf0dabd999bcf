"""A cell as a test case: an overclaim fails, and an unknown is an error."""

from collections.abc import Iterator

from capdrill.core.claims import Verdict
from capdrill.reports import wording
from capdrill.reports.cases import Attachment, Case, Outcome, Step
from capdrill.reports.dossier import Dossier, dossiers
from capdrill.reports.moments import Moment
from capdrill.reports.runs import Runs
from capdrill.results.evidence import HISTORY, RESTORE_PACKET


def matrix_cases(runs: Runs) -> Iterator[Case]:
    for name, target in wording.named(runs.matrix.targets):
        for dossier in dossiers(target, runs.folder_of(target)):
            outcome = _outcome(dossier)
            yield Case(
                wording.title(name, target),
                dossier.row,
                outcome,
                _message(dossier),
                tuple(_steps(dossier)),
                tuple(_attachments(dossier, outcome)),
            )


def _outcome(dossier: Dossier) -> Outcome:
    if wording.contradiction_of(dossier.cell) is Verdict.OVERCLAIMED:
        return Outcome.FAILED
    return Outcome.UNKNOWN if dossier.cell.has_unknown else Outcome.PASSED


def _message(dossier: Dossier) -> str:
    cell = dossier.cell
    parts = [f"{dossier.row} is {wording.value_text(cell)}"]
    if cell.has_unknown:
        parts.append(wording.why_unknown(cell))
    parts += (f"{claim.verdict}: {wording.claim_text(claim)}" for claim in cell.claims)
    return "; ".join(parts)


def _steps(dossier: Dossier) -> Iterator[Step]:
    yield Step(dossier.question, dossier.story)
    for proof, moment in dossier.proofs:
        lines = [proof.excerpt, *(_lines(moment) if moment else ())]
        yield Step(proof.says, "\n".join(filter(None, lines)))
    if dossier.warning:
        yield Step(dossier.warning)
    yield Step(f"To repeat it: {dossier.command}")


def _attachments(dossier: Dossier, outcome: Outcome) -> Iterator[Attachment]:
    if entries := dossier.drilled.timeline():
        yield Attachment("timeline", "\n".join(line for each in entries for line in _lines(each)))
    if folder := dossier.drilled.folder:
        # Whole histories are large, so only a cell that needs looking into brings its own.
        for name in [RESTORE_PACKET] if outcome is Outcome.PASSED else [RESTORE_PACKET, HISTORY]:
            if (file := folder / name).is_file() and not file.is_symlink():
                yield Attachment(name, file.read_text("utf-8", "replace"))


def _lines(entry: Moment | int) -> list[str]:
    if isinstance(entry, int):
        return [f"({wording.counted(entry, 'event')} left out)"]
    return [entry.caption, *(f"  {excerpt}" for excerpt in entry.excerpts)]
