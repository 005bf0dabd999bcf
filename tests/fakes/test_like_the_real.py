"""A fake provider must give the same cells as the real CLI that it stands in for."""

import pytest
from real_runs import values

from capdrill.drill import EVERYDAY
from capdrill.targets.fakes import personality, provider_names

REAL = {"claude": "claude-code", "codex": "codex", "grok": "grok", "vibe": "vibe"}
MOST_UNKNOWN_ROWS = 4
# These fakes have a shell and no other tool, keep no rule that is granted, and list no sessions.
# They run no hooks, never retry, and show little but their reply, with a fixed usage.
_PLAYED = """
    resume fork_history interrupt steering images compaction vendor_id auto_run initial_mode
    resume.unknown_id resume.foreign_id resume.latest resume.latest_no_match resume.cwd
    resume.state_in session_id_flag restore.input restore.last_turn restore.effects
    restore.approval restore.workspace restore.model restore.mode restore.authority
    restore.compaction fork.mode fork.model interrupt.ending interrupt.tool second_prompt
    steering.cancel images.with_uri images.unknown_model provider_error provider_error.exit
    instructions resources prompt.intact model_choice sessions.parallel exits_on_eof
    stdout_clean leaves_processes
"""
PLAYED = _PLAYED.split()
# Nor have they a sandbox: they block the commands that codex starts in its read-only one.
SANDBOXED = ("read-only", "default")


def flat(cells, provider):
    """Each command of auto_run on its own, so that a failure names it."""
    commands = {
        ("auto_run", mode, command): outcome
        for mode, outcomes in (cells.get("auto_run") or {}).items()
        for command, outcome in outcomes.items()
        if not (provider == "codex" and mode in SANDBOXED and command in EVERYDAY)
    }
    others = {(row,): it for row, it in cells.items() if row in PLAYED and row != "auto_run"}
    return others | commands


def played(capdrill, name, real, out):
    """The fake's cells, in the rows that the real one has been drilled in."""
    rows = ",".join(row for row in real if row in PLAYED)
    done = capdrill("run", f"fake:{name}", "--row", rows, "--patience", 4, "--out", out)
    assert done.returncode in (0, 3), done.stderr[-2000:]
    return {row: it for row, it in values(out, f"fake:{name}").items() if row in real}


def test_these_are_the_fakes_that_say_they_are_compared():
    assert [name for name in provider_names() if personality(name)["basis"] == "real"] == [*REAL]


@pytest.mark.wide
@pytest.mark.parametrize("name", ["claude/stream-json", "codex/app-server"])
def test_equal_cells_on_a_vendors_protocol(capdrill, wide_run, tmp_path, name):
    provider, surface = name.split("/")
    real = values(wide_run, f"{REAL[provider]}/{surface}")
    assert flat(played(capdrill, name, real, tmp_path), provider) == flat(real, provider)


@pytest.mark.wide
@pytest.mark.parametrize("name", REAL)
def test_equal_cells(capdrill, wide_run, tmp_path, name):
    real = values(wide_run, f"{REAL[name]}/cli")
    ours = flat(played(capdrill, f"{name}/cli", real, tmp_path), name)
    theirs = flat(real, name)
    # Where the real CLI gave no answer there is nothing to be like, but that must stay rare.
    unknown = {key for key, value in theirs.items() if value is None}
    assert len({row for row, *_ in unknown}) <= MOST_UNKNOWN_ROWS, unknown
    keys = sorted((ours.keys() | theirs.keys()) - unknown)
    assert {key: ours.get(key) for key in keys} == {key: theirs.get(key) for key in keys}
