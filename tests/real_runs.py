"""The runs of real agents that several tests read. They are left in build/, for the gate."""

import os
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock

from capdrill.core.places import DATA
from capdrill.matrix.evidence import read_evidence
from capdrill.matrix.file import open_results
from capdrill.matrix.selection import find_result
from capdrill.truth.rows import HEADLINE, ROWS

EVERY_ROW = ""

# Targets -> rows.
_QUICKEST = [row for row in HEADLINE if row not in ("auto_run", "fork_history")]
MAIN = {"claude-code": " ".join(_QUICKEST), "codex": " ".join(HEADLINE)}
BRIEF = bool(os.environ.get("BRIEF"))


def _all_but(*rows):
    return " ".join(row for row in ROWS if row not in (*rows, "restore.upgrade"))


_BRIEFLY = {
    # Every drill meets one real agent. On a machine as crowded as CI's, a race can go either way.
    "goose": _all_but("interrupt.early"),
    "claude-code/stream-json": "resume fork_history interrupt steering images compaction auto_run"
    " restore.mode provider_error usage.cached system_prompt restore.reasoning questions"
    " interrupt.tool resume.cwd",
    "codex/app-server": "resume fork_history interrupt steering images compaction"
    " restore.mode restore.model restore.effort system_prompt output_limit questions"
    " slash_commands usage.cached cache.prefix interrupt.tool instructions mcp",
    "codex": "restore.mode restore.model restore.effort second_prompt interrupt.tool usage",
    "claude-code": "interrupt.tool exits_on_eof",
    "claude-code/cli codex/cli": "resume fork_history interrupt resume.foreign_id resume.cwd"
    " resume.latest_no_match session_id_flag provider_error.exit",
    "claude-code/tui codex/tui": "resume interrupt",
    "claude-code/acp2 codex/acp2": "interrupt second_prompt",
    "grok": "resume interrupt images second_prompt",
    "grok/cli vibe/cli": "resume",
    "gemini-cli vibe": "interrupt images",
    "opencode": "interrupt images",
    "opencode/serve": "interrupt fork.mode",
    "pi": "interrupt images second_prompt",
    "pi/rpc": "interrupt second_prompt resume.unknown_id resume.cwd",
}
_IN_FULL = {
    "claude-code/stream-json codex/app-server claude-code/cli codex/cli claude-code/tui codex/tui"
    " claude-code/acp2 codex/acp2 opencode opencode/cli opencode/serve pi pi/rpc goose grok"
    " grok/cli gemini-cli gemini-cli/cli vibe vibe/cli fast-agent openhands qwen-code copilot"
    " kimi-code cline kilo kilo/serve hermes": EVERY_ROW,
    "claude-code": _all_but(*_QUICKEST),
    "codex": _all_but(*HEADLINE),
    "fast-agent+terminal gemini-cli+trusted opencode+ask-first": "auto_run",
    "vibe+no-logging": "resume",
}
WIDE = _BRIEFLY if BRIEF else _IN_FULL


def in_wide_run(target, row):
    return any(
        target in targets.split() and (rows == EVERY_ROW or row in rows.split())
        for targets, rows in WIDE.items()
    )


def mishaps(folder):
    return {
        (target.label, row): read_evidence(folder / cell.evidence).about(row)
        for target in open_results(folder).targets
        for row, cell in target.cells.items()
        if "an error of the agent's" in cell.reason
    }


def once(capdrill, name, groups, test_run):
    """One worker drills, and the others wait for it."""
    build = DATA / "build"
    build.mkdir(exist_ok=True)
    out, stamp = build / name, build / f"{name}.done"
    parts = [build / f"{name}-{number}" for number in range(len(groups))]

    def drill(part, targets, rows):
        only = [f"--row={row}" for row in rows.split()]
        command = ["run", *targets.split(), *only, "--out", part]
        done = capdrill(*command)
        # No test can know a real agent's mishap, so it is shown and that drill is run once more.
        if done.returncode == 3 and (found := mishaps(part)):
            warnings.warn(f"drilled again: {found}", stacklevel=1)
            done = capdrill(*command, "--reuse", part)
        assert done.returncode in (0, 3), done.stderr[-3000:]

    with FileLock(build / f"{name}.lock"):
        if stamp.exists() and stamp.read_text() == test_run:
            return out
        for old in build.glob(f"{name}*/"):
            shutil.rmtree(old)
        # Two at a time, so that one run's installs and last drills leave no core idle.
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(drill, parts, groups, groups.values()))
        done = capdrill("merge", *parts, "--out", out)
        assert done.returncode in (0, 3), done.stderr
        stamp.write_text(test_run)
    return out


def values(folder, target):
    return {
        row: cell.value for row, cell in find_result(open_results(folder), target).cells.items()
    }
