"""The verdict on one claim, given what was observed.

A row's ranks and traits decide it. A way that could not be tried is never taken for a no.
"""

from collections.abc import Sequence

from capdrill.claims.allowlists import judge_allowlist
from capdrill.claims.cells import ticked_words
from capdrill.claims.claim import HANDSHAKE, MODES_ROW, NOT, Claim, Ruling
from capdrill.truth.records import ClaimValue, JudgedClaim, TargetResult, Verdict
from capdrill.truth.rows import Row, Shape, Tick, describe
from capdrill.truth.vocabulary import ACP_SURFACES, DEFAULT_MODE


def judged_on(claim: Claim, target: TargetResult) -> JudgedClaim:
    row, cell = target.rows[claim.row], target.cells[claim.row]
    if cell.value is None:
        ruling = Verdict.UNKNOWN, ""
    elif claim.lists_modes:
        ruling = _modes(claim.patterns, target)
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
    if observed in row.traits.short_of_yes:
        return Verdict.OVERCLAIMED, row.clause(observed)
    return Verdict.OVERCLAIMED, f"a yes promises {' or '.join(row.yes)}"


def _ways(row: Row, claim: Claim, works: set[str], untried: set[str], surface: str) -> Ruling:
    if row.traits.tick is Tick.EVERY_WAY and isinstance(claim.value, bool):
        return _every_way(row, claim.value, works, untried)
    if claim.value is True:
        return _any_way(row, works, untried)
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
    exhaustive = claim.source == HANDSHAKE and row.traits.advertised
    scope = set(row.traits.advertised if exhaustive else row.yes or row.words)

    if claimed and claimed <= {*row.traits.short_of_yes} and (better := works & scope):
        return Verdict.UNDERCLAIMED, f"{_listed(better)} worked"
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


def _any_way(row: Row, works: set[str], untried: set[str]) -> Ruling:
    makeshifts = sorted(works & {*row.traits.short_of_yes})
    works = works.difference(makeshifts)
    if len(works) == 1 and row.traits.tick is Tick.ANY_WAY_NAMED:
        return Verdict.CONFIRMED, f"only {_listed(works)} was seen to work"
    if works:
        return Verdict.CONFIRMED, ""
    if untried:
        return Verdict.UNKNOWN, f"{_listed(untried)} could not be tried"
    if row.traits.other_ways:
        return Verdict.UNKNOWN, row.traits.other_ways
    return Verdict.OVERCLAIMED, row.clause(makeshifts[0]) if makeshifts else "no way worked"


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


def _modes(claimed: Sequence[str], target: TargetResult) -> Ruling:
    """A list of modes is held against those in which `auto_run` was tried: all that are offered."""
    if target.surface not in ACP_SURFACES:
        return Verdict.UNKNOWN, f"on {target.surface}, the modes are those of the target file"
    grid = cell.value if (cell := target.cells.get("auto_run")) else None
    if not grid or not isinstance(grid, dict):
        return Verdict.UNKNOWN, "a list of modes is judged by auto_run, which has no value"
    # The grid has this one key also for an agent without modes.
    offered = [] if list(grid) == [DEFAULT_MODE] else list(grid)
    working = [mode for mode in offered if any(grid[mode].values())]
    doubt = target.cells[MODES_ROW].reason
    if (absent := [mode for mode in claimed if mode not in grid]) and not doubt:
        who = "to root it" if target.root else "it"
        has = ", ".join(offered) or "no mode to choose"
        return Verdict.OVERCLAIMED, f"no mode {', '.join(absent)}: {who} offers {has}"
    if absent:
        return Verdict.UNKNOWN, f"no mode {', '.join(absent)} was seen, but {doubt}"
    if unseen := [mode for mode in claimed if mode not in working]:
        return Verdict.UNKNOWN, f"it was not seen to take the mode {', '.join(unseen)}"
    if more := [mode for mode in working if mode not in claimed]:
        return Verdict.UNDERCLAIMED, f"it also has the mode {', '.join(more)}"
    if doubt and not claimed:
        return Verdict.UNKNOWN, doubt
    return Verdict.CONFIRMED, ""


def _not_a_value(row: Row) -> Ruling:
    return Verdict.UNKNOWN, f"the claim is not a value of {row.name}"


def _listed(ways: set[str]) -> str:
    return describe(sorted(ways))
