"""Versions and setups with a fault that was reported in public, or that capdrill once misread."""

import pytest
from drilling import cells, values
from real_runs import BRIEF

pytestmark = pytest.mark.wide

# These are installed for the other tests anyway.
ON_THE_PINS = {
    "codex+openai": {"compaction": "own", "restore.compaction": "kept"},
}
ELSEWHERE = {
    "codex/cli@0.147.0": {"restore.mode": "reset"},
    "codex/app-server@0.153.3": {"restore.mode": "reset"},
    "claude-code/cli@2.1.92": {"cache.prefix": []},
    "claude-code/cli@2.1.94": {"cache.prefix": ["resume", "turn"]},
    "hermes": {"interrupt.after": "broken", "resume.unknown_id": "silent_nothing"},
    "claude-code@0.24.2": {"exits_on_eof": False},
    "claude-code@0.82.0": {"compaction": "own"},
    "claude-code@0.77.0+model-in-settings": {"restore.model": "reset"},
    "opencode/cli@1.14.41": {"provider_error.exit": "zero", "resume.unknown_id": "silent_nothing"},
    "opencode@1.14.41": {"interrupt.ending": "mislabelled"},
    "opencode@1.15.13": {"interrupt.ending": "ignored"},
    "opencode@1.18.30": {
        "mcp": ["http", "stdio"],
        "restore.mcp": "kept",
        "usage": "last_request",
        "sessions.list": "partial",
    },
    "gemini-cli@0.45.2": {"model_choice": "ignored"},
    "opencode@1.18.30+ask-first": {"subagent.permission": "hangs"},
}
CASES = ON_THE_PINS if BRIEF else ON_THE_PINS | ELSEWHERE


@pytest.mark.parametrize("target", CASES)
def test_the_value(capdrill, tmp_path, target):
    capdrill("run", target, "--row", ",".join(CASES[target]), "--out", tmp_path)
    assert values(tmp_path) == CASES[target], cells(tmp_path)


@pytest.mark.thorough
def test_qwen_writes_with_its_file_tool_where_its_shell_is_reviewed(capdrill, tmp_path):
    capdrill("run", "qwen-code@0.23.4", "--row", "auto_run.tools", "--out", tmp_path)
    grid = values(tmp_path)["auto_run.tools"]
    assert (grid["auto"]["write"], grid["default"]["write"]) == ("ran", "asked")


@pytest.mark.thorough
def test_a_picture_that_hermes_has_described_is_unknown(capdrill, tmp_path):
    blind = "files: {.hermes/config.yaml: {model: {supports_vision: null}}}"
    (tmp_path / "blind.yaml").write_text(f"extends: hermes\n{blind}")
    capdrill("run", tmp_path / "blind.yaml", "--row", "images", "--out", tmp_path)
    assert values(tmp_path) == {"images": None}
    assert "side request" in cells(tmp_path)["images"]["reason"]


@pytest.mark.thorough
def test_codex_comes_back_with_the_network_that_its_client_had_shut(capdrill, tmp_path):
    (tmp_path / "shut.yaml").write_text("""
        extends: codex
        vars:
          trust: |
            [projects."${workspace}"]
            trust_level = "trusted"
            [sandbox_workspace_write]
            network_access = true
        app-server:
          modes:
            shut:
              sandboxPolicy: {type: workspaceWrite, networkAccess: false}
              approvalPolicy: untrusted
    """)
    capdrill("run", "shut.yaml/app-server", "--row", "restore.mode", "--out", "out", cwd=tmp_path)
    assert values(tmp_path / "out") == {"restore.mode": "reset"}
    story = capdrill("explain", tmp_path / "out", "codex", "restore.mode").stdout
    assert "a script reached the network" in story
