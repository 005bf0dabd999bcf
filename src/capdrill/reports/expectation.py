"""What a cell should have been, and what it was, in words for someone who never saw a matrix."""

from capdrill.claims.records import HANDSHAKE
from capdrill.reports import wording
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.rows import Row, Shape, describe


def better_values(row: Row, cell: Cell) -> list[str | bool]:
    """Empty unless the row ranks the cell's value below its best."""
    if row.shape is Shape.WAYS:
        # A shorter list is no fault, since few agents mean to have every way.
        return [way for way in row.yes if way not in cell.untried] if cell.value == [] else []
    ranked = row.shape in (Shape.FLAG, Shape.CHOICE) and row.rank(cell.value)
    return list(row.ranks[0]) if ranked else []


def overclaims(cell: Cell) -> list[JudgedClaim]:
    return [claim for claim in cell.claims if claim.verdict is Verdict.OVERCLAIMED]


def expected(row: Row, cell: Cell) -> list[str]:
    """Sentences. With none, there is no fault to report."""
    if cell.value is None:
        return []
    sentences = [_promised(claim) for claim in overclaims(cell)]
    if better := better_values(row, cell):
        if row.shape is Shape.WAYS:
            sentences.append(f"At least one of these works: {', '.join(map(str, better))}.")
        else:
            sentences.append(_sentence("; or ".join(_plain(row, each) for each in better)))
    return sentences


def got(row: Row, cell: Cell) -> str:
    if isinstance(cell.value, bool | str):
        return _sentence(_plain(row, cell.value))
    if isinstance(cell.value, dict):
        return f"Those that ran unasked, of those tried in each mode: {describe(cell.value)}."
    return f"{wording.value_text(cell)}."


def meaning(row: Row, word: str) -> str:
    return row.clause(word)


def _plain(row: Row, value: str | bool) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    said = meaning(row, value)
    return f"{said} ({value})" if said and value.replace("_", " ") not in said else said or value


def _promised(claim: JudgedClaim) -> str:
    if claim.source != HANDSHAKE:
        return f"What is claimed of it: {wording.claim_text(claim)}."
    promised = f": {describe(claim.value)}" if isinstance(claim.value, list) else ": that it works"
    note = f" ({claim.note})" if claim.note else ""
    return f"What the agent's own answer to `initialize` promises{promised}{note}."


def _sentence(text: str) -> str:
    """A bare word keeps its case: it may be the name of a mode."""
    return f"{text[:1].upper()}{text[1:]}." if " " in text else f"{text}."
