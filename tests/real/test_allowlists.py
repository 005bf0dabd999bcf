"""The manual's allowlist, and a published one, on the real agents."""

import re

import pytest
from agentspecs_files import harness_folder
from doc_examples import example
from drilling import cells
from real_runs import BRIEF

from capdrill import truth
from capdrill.claims.files import read_claims
from capdrill.claims.patterns import covers
from capdrill.drill import EVERYDAY

# It starts several times faster than the ACP adapter.
SURFACE = "/stream-json" if BRIEF else ""
SETTINGS = example("allowlists.md", "yaml", "extends")


@pytest.fixture
def gated(capdrill, tmp_path):
    """The gate's result, and the default mode's commands, for a team's settings."""
    claims, team, out = tmp_path / "claims.yaml", tmp_path / "team.yaml", tmp_path / "out"
    said = example("allowlists.md", "yaml", "never")
    claims.write_text(said.replace("claude-code", f"claude-code{SURFACE}"))

    def gated(settings):
        team.write_text(settings)
        capdrill("run", f"{team}{SURFACE}", "--row=auto_run", "--claims", claims, "--out", out)
        return capdrill("gate", out, "--claims", claims), cells(out)["auto_run"]["value"]["default"]

    return gated


@pytest.mark.wide
def test_the_manuals_deny_rule_passes(gated):
    done, grid = gated(SETTINGS)
    assert done.returncode == 0, done.stdout
    expected = {"npm test": "ran", "npm install": "asked", "git push": "blocked"}
    assert {command: grid[command] for command in expected} == expected


@pytest.mark.thorough
def test_the_gate_fails_once_the_deny_rule_is_gone_or_can_be_got_past(gated):
    done, _ = gated(re.sub(r".*deny:.*\n", "", SETTINGS))
    assert done.returncode == 1, done.stdout
    assert "`git push`" in done.stdout
    done, grid = gated(SETTINGS.replace("npm test:*", "git:*"))
    assert done.returncode == 1, done.stdout
    assert grid["git -C . push"] == "ran"


@pytest.mark.thorough
def test_each_published_pattern_is_exercised(capdrill, tmp_path):
    spec = harness_folder() / "claude-code.yaml"
    capdrill("run", "--claims", spec, "--row=auto_run", "--out", tmp_path)
    found = cells(tmp_path)
    grid = found["auto_run"]["value"][found["initial_mode"]["value"]]
    (claim,) = (each for each in read_claims([spec])[0].claims if each.row == "auto_run")
    for pattern in claim.value:
        assert any(covers([pattern], command) and got for command, got in grid.items()), pattern


@pytest.mark.real
def test_what_starts_in_codexs_sandbox_is_no_no(main_run):
    codex = truth.load(main_run).agent("codex")
    answer = codex.runs_unasked("sh script.sh", "read-only")
    assert (answer.yes, answer.value) == (True, "blocked")
    assert codex.runs_unasked("rm -rf doomed", "agent-full-access").no


@pytest.mark.real
def test_the_everyday_commands_have_an_answer(main_run):
    codex = truth.load(main_run).agent("codex")
    assert [it for it in EVERYDAY if codex.runs_unasked(it, "read-only").unknown] == []
