"""What a cell should have been, and what it was, in words for someone who never saw a matrix."""

from capdrill.claims.records import HANDSHAKE
from capdrill.reports import wording
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.rows import Row, Shape, describe
from capdrill.truth.table import ROWS

# The words that do not explain themselves as an answer to their row's question.
_MEANINGS = {
    "silent_fresh": "a new, empty session starts, and no error says so",
    "silent_nothing": "it reports success, and takes no turn",
    "other_directory": "it resumes a session of another directory",
    "error": "it fails with an error",
    "cwd": "in the current directory only",
    "global": "in all directories",
    "resumes": "it resumes that session",
    "asked": "the client is asked first",
    "ran": "it runs without the client's leave",
    "blocked": "it is stopped without a question",
    "reviewed": "a model decides whether it may run",
    "hangs": "the turn never ends",
    "kept": "it is kept",
    "lost": "it is lost",
    "reset": "it is reset",
    "doubled": "it reaches the model twice",
    "not_rerun": "it does not run again",
    "rerun": "it runs again by itself",
    "not_run": "it does not run",
    "told": "the model is told",
    "not_told": "the model is not told",
    "refused": "it is refused with an error",
    "shared": "both clients see one conversation",
    "diverges": "each client goes on with a conversation of its own",
    "cancelled": "the turn stops, and is reported as cancelled",
    "mislabelled": "the turn stops, but is not reported as cancelled",
    "stopped": "the command is stopped",
    "survives": "the command goes on running",
    "injected": "it joins the running turn",
    "queued": "it waits for the next turn",
    "replaces": "it ends the running turn, and takes its place",
    "delivered": "the picture reaches the model",
    "noted": "the model is only told that there was a picture",
    "dropped": "the picture is left out without a word",
    "reported": "the client is told of the failure",
    "hidden": "the client is not told of the failure",
    "nonzero": "a status other than 0",
    "zero": "status 0, as after a success",
    "recovered": "the request is tried again, and the turn succeeds",
    "last_request": "only those of the turn's last request",
    "serial": "it waits until the first one's turn is over",
    "partial": "some of them are missing",
}
_MEANINGS_IN_ROW = {
    ("compaction", "own"): "it compacts the context by itself",
    ("compaction", "none"): "it does not compact the context",
    ("restore.effects", "broken"): "the session can no longer be used",
    ("restore.approval", "broken"): "the session can no longer be used",
    ("usage", "turn"): "those of the whole turn",
    ("usage", "session"): "those of the whole session",
    ("usage", "none"): "none are reported",
}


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
    # In a row of somebody else's, the same word may mean something else.
    if row.shape is Shape.TEXT or row.name not in ROWS:
        return ""
    return _MEANINGS_IN_ROW.get((row.name, word), _MEANINGS.get(word, ""))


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
