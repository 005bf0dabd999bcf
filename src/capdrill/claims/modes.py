"""The verdict on a list of an agent's modes.

No row lists them. The claim is kept with `initial_mode`, where a list can mean nothing else, and
is judged by the modes in which `auto_run` tried its commands: all that a session offered.
"""

from collections.abc import Sequence

from capdrill.claims.records import Claim, Ruling
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.vocabulary import ACP_SURFACES, DEFAULT_MODE

ROW = "initial_mode"


def lists_modes(claim: Claim) -> bool:
    return claim.row == ROW and isinstance(claim.value, list)


def judge_modes(claimed: Sequence[str], target: TargetResult) -> Ruling:
    if target.surface not in ACP_SURFACES:
        return Verdict.UNKNOWN, f"on {target.surface}, the modes are those of the target file"
    grid = cell.value if (cell := target.cells.get("auto_run")) else None
    if not grid or not isinstance(grid, dict):
        return Verdict.UNKNOWN, "a list of modes is judged by auto_run, which has no value"
    # The grid has this one key also for an agent without modes.
    offered = [] if list(grid) == [DEFAULT_MODE] else list(grid)
    working = [mode for mode in offered if any(grid[mode].values())]
    doubt = target.cells[ROW].reason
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
