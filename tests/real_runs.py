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
_BOTH_WAYS = "claude-code codex claude-code/stream-json codex/app-server"
MAIN = {_BOTH_WAYS: " ".join(HEADLINE), "opencode pi": "interrupt images"}
_REST = " ".join(row for row in ROWS if row not in HEADLINE and row != "restore.upgrade")
_MAIN_CLIS = "claude-code/cli codex/cli"
# Each start of these costs seconds, and all their rows would take longer than the rest of CI.
_SLOW = {
    "gemini-cli vibe fast-agent": "interrupt images",
    "openhands": "interrupt resume.unknown_id",
    "vibe/cli": "resume resume.latest_no_match",
    "opencode/cli gemini-cli/cli": "resume",
    "claude-code/acp2 codex/acp2": "resume interrupt second_prompt",
    "opencode": "resume vendor_id second_prompt usage",
    "pi": "resume vendor_id second_prompt sessions.parallel",
    "opencode/serve": "interrupt second_prompt fork.mode",
    "pi/rpc": "interrupt second_prompt resume.unknown_id resume.cwd",
}
# Sessions are slow to start behind an ACP adapter, so CI drills only these topics there.
_TOPICS = ("resume", "restore", "fork", "interrupt", "steering", "images")
_BY_TOPIC = " ".join(row for row in _REST.split() if row.partition(".")[0] in _TOPICS)
_OTHERS = "goose grok grok/cli claude-code/tui codex/tui"
_LARGE = "qwen-code copilot kimi-code cline kilo kilo/serve hermes"
BRIEF = bool(os.environ.get("BRIEF"))


def _without_races(rows):
    """On a machine as crowded as CI's, a real agent's race can go either way."""
    return " ".join(row for row in rows if row != "interrupt.early")


if BRIEF:
    WIDE = {
        "goose": _without_races([row for row in ROWS if row != "restore.upgrade"]),
        "grok": "resume interrupt images second_prompt",
        "grok/cli": "resume resume.latest_no_match",
        "claude-code/tui codex/tui": "resume interrupt restore.effects",
        _MAIN_CLIS: "resume fork_history interrupt auto_run resume.foreign_id resume.cwd"
        " resume.latest_no_match session_id_flag provider_error.exit",
        "claude-code": "interrupt.tool exits_on_eof restore.model",
        "codex": f"{_without_races(_BY_TOPIC.split())} second_prompt usage provider_error effort"
        " exits_on_eof stdout_clean leaves_processes",
        "claude-code/stream-json codex/app-server": _without_races(_REST.split()),
        **_SLOW,
        "fast-agent+terminal": "auto_run",
    }
else:
    WIDE = {
        " ".join([_OTHERS, _MAIN_CLIS, *_SLOW, _LARGE]): EVERY_ROW,
        _BOTH_WAYS: _REST,
        "fast-agent+terminal gemini-cli+trusted opencode+ask-first": "auto_run",
        "vibe+no-logging": "resume",
    }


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
