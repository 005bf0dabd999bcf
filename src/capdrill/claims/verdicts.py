"""The verdict on one claim, given what was observed."""

from capdrill.claims.allowlist import judge_allowlist, patterns_of
from capdrill.claims.modes import judge_modes, lists_modes
from capdrill.claims.records import HANDSHAKE, NOT, Claim, Ruling
from capdrill.claims.words import ticked_words
from capdrill.truth.records import ClaimValue, JudgedClaim, TargetResult, Verdict
from capdrill.truth.rows import Row, Shape, describe

# The ways that a handshake speaks of. It lists all of them that the agent has, and no others.
_ADVERTISABLE = {
    "resume": {"load", "resume"},
    "fork_history": {"fork"},
    "steering": {"extension"},
    "mcp": {"http", "stdio"},
}
# Why a word that sounds like a yes is none.
_SHORT_OF_YES = {
    ("usage", "last_request"): "only the last request of a turn is counted, so totals are too low",
    ("usage", "wrong"): "the figures are not those that the model gave",
    ("sessions.list", "partial"): "the list leaves sessions out",
    ("sessions.parallel", "serial"): "a second session waits for the first one's turn",
}


def judged_on(claim: Claim, target: TargetResult) -> JudgedClaim:
    row, cell = target.rows[claim.row], target.cells[claim.row]
    if cell.value is None:
        ruling = Verdict.UNKNOWN, ""
    elif lists_modes(claim):
        ruling = judge_modes(patterns_of(claim), target)
    elif isinstance(cell.value, dict):
        ruling = judge_allowlist(claim, target)
    elif isinstance(cell.value, list):
        works = set(cell.value)
        ruling = _ways(row, claim, works, set(cell.untried) - works, target.surface)
    else:
        ruling = _single(row, claim.value, cell.value)
    return JudgedClaim(claim.source, claim.value, *ruling, claim.mode, claim.never)


def is_promise(row: Row, claimed: ClaimValue) -> bool:
    """Whether some observation could show this claim to be an overclaim."""
    if row.shape is Shape.GRID:
        return isinstance(claimed, list) or not claimed
    if row.shape is Shape.WAYS and str(claimed).startswith(NOT):
        return row.burden
    if row.shape is Shape.CHOICE and claimed in row.words:
        return claimed != "none" or len(row.ranks) < 2 or "none" not in row.ranks[-1]
    return (claimed not in (False, "none", [])) or row.burden


def _single(row: Row, claimed: ClaimValue, observed: bool | str) -> Ruling:
    if isinstance(claimed, bool) and row.shape is Shape.CHOICE and row.yes:
        return _ticked(row, claimed, str(observed))
    if not row.admits(claimed):
        return _not_a_value(row)
    if claimed == observed:
        return Verdict.CONFIRMED, ""
    # Where neither value is the better one, whoever relies on the claim is simply misled.
    better = row.is_better(observed, claimed)
    return Verdict.UNDERCLAIMED if better else Verdict.OVERCLAIMED, ""


def _ticked(row: Row, promised: bool, observed: str) -> Ruling:
    if row.rank(observed) is None:
        return Verdict.UNKNOWN, f"the matrix does not say what {observed} means"
    if promised == (observed in row.yes):
        return Verdict.CONFIRMED, ""
    if not promised:
        return Verdict.UNDERCLAIMED, ""
    expected = f"a yes promises {' or '.join(row.yes)}"
    return Verdict.OVERCLAIMED, _SHORT_OF_YES.get((row.name, observed), expected)


def _ways(row: Row, claim: Claim, works: set[str], untried: set[str], surface: str) -> Ruling:
    if row.name == "prompt.intact" and isinstance(claim.value, bool):
        return _every_way(row, claim.value, works, untried)
    if row.name == "instructions" and claim.value is True and not (works or untried):
        return Verdict.UNKNOWN, "it reads none of the files that are tried, but may read another"
    if row.name == "mcp" and claim.value is True and len(works) == 1:
        return Verdict.CONFIRMED, f"only {_listed(works)} was seen to work"
    if claim.value is True:
        return _any_way(works, untried)
    if isinstance(claim.value, str) and claim.value.startswith(NOT):
        return _denied(row, claim.value.removeprefix(NOT), works, untried)
    named = [claim.value] if not isinstance(claim.value, list) else claim.value
    if not row.admits(ways := [way for way in named if way not in (False, "none")]):
        return _not_a_value(row)
    claimed = set(map(str, ways))
    if row.burden:
        return _needs(claimed, works, untried)
    if surface == "acp2" and row.name == "resume":  # v2 folds session/load into session/resume
        claimed, works = _load_as_resume(claimed), _load_as_resume(works)
        untried = untried - {"load"}
    exhaustive = claim.source == HANDSHAKE and row.name in _ADVERTISABLE
    scope = _ADVERTISABLE[row.name] if exhaustive else set(row.words)

    if broken := claimed - works - untried:
        return Verdict.OVERCLAIMED, f"{_listed(broken)} did not work"
    if doubtful := claimed - works:
        return Verdict.UNKNOWN, f"{_listed(doubtful)} could not be tried"
    # A spec that names a way says what to rely on, not that there is no other.
    if (exhaustive or not claimed) and (more := works & scope - claimed):
        return Verdict.UNDERCLAIMED, f"{_listed(more)} worked"
    if not claimed and (doubtful := untried & scope):
        return Verdict.UNKNOWN, f"{_listed(doubtful)} could not be tried"
    return Verdict.CONFIRMED, ""


def _denied(row: Row, way: str, works: set[str], untried: set[str]) -> Ruling:
    if way not in row.words:
        return _not_a_value(row)
    if way in works and row.burden:
        return Verdict.OVERCLAIMED, f"it needs {way}"
    if way in works:
        return Verdict.UNDERCLAIMED, f"{way} worked"
    if way in untried:
        return Verdict.UNKNOWN, f"{way} could not be tried"
    return Verdict.CONFIRMED, ""


def _load_as_resume(ways: set[str]) -> set[str]:
    return {"resume" if way == "load" else way for way in ways}


def _any_way(works: set[str], untried: set[str]) -> Ruling:
    if works:
        return Verdict.CONFIRMED, ""
    if untried:
        return Verdict.UNKNOWN, f"{_listed(untried)} could not be tried"
    return Verdict.OVERCLAIMED, "no way worked"


def _every_way(row: Row, promised: bool, works: set[str], untried: set[str]) -> Ruling:
    """Where the words are not other ways to one end, one that works is not enough."""
    if broken := set(ticked_words(row)) - works - untried:
        verdict = Verdict.OVERCLAIMED if promised else Verdict.CONFIRMED
        return verdict, f"{_listed(broken)} did not work"
    if untried:
        return Verdict.UNKNOWN, f"{_listed(untried)} could not be tried"
    return Verdict.CONFIRMED if promised else Verdict.UNDERCLAIMED, ""


def _needs(claimed: set[str], needed: set[str], untried: set[str]) -> Ruling:
    if more := needed - claimed:
        return Verdict.OVERCLAIMED, f"it also needs {_listed(more)}"
    if untried:
        return Verdict.UNKNOWN, f"{_listed(untried)} could not be tried"
    if less := claimed - needed:
        return Verdict.UNDERCLAIMED, f"it does not need {_listed(less)}"
    return Verdict.CONFIRMED, ""


def _not_a_value(row: Row) -> Ruling:
    return Verdict.UNKNOWN, f"the claim is not a value of {row.name}"


def _listed(ways: set[str]) -> str:
    return describe(sorted(ways))
