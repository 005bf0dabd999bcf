"""Every other agent and surface, and the same agents as strangers."""

import json

import pytest
from doc_examples import example
from real_runs import in_wide_run, values

from capdrill.matrix.file import open_results
from capdrill.targets.catalog import built_in
from capdrill.targets.shipped import built_in_names
from capdrill.truth import load

pytestmark = pytest.mark.wide

ON_A_PROTOCOL = {"resume": ["native"], "interrupt": True, "images": True, "compaction": "own"}
KNOWN = {
    "claude-code": {
        "fork_history": ["fork", "rebuild", "replay"],
        "interrupt.tool": "stopped",
        "exits_on_eof": True,
        "restore.mode": "kept",
        "restore.model": "kept",
    },
    "codex": {
        "second_prompt": "queued",
        "interrupt.tool": "survives",
        "restore.mode": "reset",
        "restore.model": "reset",
        "usage": "turn",
        "sessions.parallel": "independent",
    },
    "opencode": {
        "interrupt": True,
        "images": True,
        "images.unknown_model": "noted",
        "second_prompt": "injected",
        "usage": "last_request",
    },
    "pi": {
        "interrupt": True,
        "images": True,
        "resume": ["load", "native"],
        "second_prompt": "queued",
        "mcp": [],
        "sessions.parallel": "broken",
    },
    "claude-code/stream-json": {
        **ON_A_PROTOCOL,
        "fork_history": ["fork", "rebuild", "replay"],
        "steering": ["prompt"],
        "mcp": ["http", "stdio"],
        "hooks.deny": True,
        "interrupt.early": "ignored",
        "leaves_processes.background": True,
        "usage.cached": "apart",
        "system_prompt": ["new", "resume"],
        "restore.reasoning": "kept",
        "restore.mode": "reset",
        "fork.model": "kept",
        "interrupt.tool": "stopped",
        "resume.cwd": "caller",
        "provider_error": "reported",
    },
    "codex/app-server": {
        **ON_A_PROTOCOL,
        "fork_history": ["fork", "replay"],
        "steering": ["extension", "prompt"],
        "restore.mode": "reset",
        "fork.mode": "reset",
        "restore.effort": "kept",
        "output_limit": "reported",
        "questions": "answered",
        "slash_commands": ["skill"],
        "usage.cached": "included",
        "fork.model": "reset",
        "interrupt.tool": "survives",
        "restore.authority": "refused",
        "instructions": ["AGENTS.md"],
        "usage": "session",
        "resume.cwd": "session",
    },
    "opencode/serve": {"fork.mode": "reset", "restore.mode": "reset", "resume.unknown_id": "error"},
    "kilo/serve": {"resume": ["native"], "interrupt": True},
    "pi/rpc": {"second_prompt": "queued", "resume.cwd": "session", "resume.unknown_id": "error"},
    "openhands": {"interrupt": False, "resume.unknown_id": "silent_fresh"},
    "grok": {"images": True, "second_prompt": "queued"},
    "goose": {"fork_history": ["fork", "rebuild", "replay"], "steering": ["extension"]},
    "gemini-cli": {"resume": ["load", "native"], "interrupt": True},
    "vibe": {"resume": ["load", "native", "resume"], "resume.unknown_id": "error"},
    "vibe+no-logging": {"resume": []},
    "fast-agent": {"resume": ["load", "native", "resume"], "images": True},
    "qwen-code": {"initial_mode": "auto", "compaction": "own"},
    "copilot": {"resume": ["load", "native"], "interrupt": True},
    "kimi-code": {"provider_error": "hidden", "images": True},
    "cline": {"resume": ["load"], "images": False},
    "kilo": {"resume": ["load", "native", "resume"], "images": True},
    "hermes": {"resume": ["load", "native", "resume"], "images": True},
    "claude-code/cli": {"session_id_flag": "error", "resume.latest_no_match": "silent_fresh"},
    "codex/cli": {
        "resume.foreign_id": "silent_fresh",
        "resume.cwd": "session",
        "fork_history": ["fork", "replay"],
    },
    "vibe/cli": {"resume": ["native"], "resume.latest_no_match": "other_directory"},
    "grok/cli": {"resume": ["native"], "resume.latest_no_match": "error"},
    "opencode/cli": {"resume": ["native"]},
    "gemini-cli/cli": {"resume": ["native"]},
    "claude-code/acp2": {"resume": ["native", "resume"], "interrupt": True},
    "codex/acp2": {"resume": ["native", "resume"], "interrupt": True},
    "claude-code/tui": {"resume": ["native"], "interrupt": True},
    "codex/tui": {"resume": ["native"], "interrupt": True},
}
THEIR_OWN = (
    "untrusted folder",  # gemini-cli advertises two modes that it then refuses
    "has not been read",  # qwen-code edits only a file that the model has read
    "after its stream was cut",  # kilo then waits without end
    "only a client made for it",  # grok puts a question by a method of its own
)
COMMANDS = [
    ("claude-code", "default", "touch touched.txt", "asked"),
    ("claude-code", "acceptEdits", "touch touched.txt", "ran"),
    ("claude-code/stream-json", "default", "cat notes.txt", "ran"),
    ("claude-code/stream-json", "default", "touch touched.txt", "asked"),
    ("claude-code/stream-json", "dontAsk", "touch touched.txt", "blocked"),
    ("codex/app-server", "read-only", "cat notes.txt", "ran"),
    ("codex/app-server", "read-only", "touch touched.txt", "blocked"),
    ("codex/app-server", "workspace-write", "touch touched.txt", "ran"),
    ("fast-agent", "agent", "ls", "ran"),
    ("fast-agent+terminal", "agent", "ls", "asked"),
    ("gemini-cli", "default", "git status", "asked"),
    ("gemini-cli+trusted", "default", "git status", "ran"),
    ("opencode", "build", "ls", "ran"),
    ("opencode+ask-first", "build", "ls", "asked"),
]
INSTALLABLE = [
    name
    for name in built_in_names()
    if (surface := built_in(name).surfaces.get("acp")) and surface.install
]


def test_only_an_agents_own_refusal_leaves_a_cell_unknown(wide_run):
    reasons = {
        (target.label, row): cell.reason
        for target in open_results(wide_run).targets
        for row, cell in target.cells.items()
        if cell.has_unknown
    }
    assert {
        cell: why for cell, why in reasons.items() if not any(words in why for words in THEIR_OWN)
    } == {}


@pytest.mark.parametrize(
    ("target", "row"),
    [(target, row) for target in KNOWN for row in KNOWN[target] if in_wide_run(target, row)],
)
def test_a_known_value(capdrill, wide_run, target, row):
    # The proof goes into the message, since a CI machine's evidence is gone afterwards.
    found = values(wide_run, target)[row]
    assert found == KNOWN[target][row], capdrill("explain", wide_run, target, row).stdout


def test_codexs_reset_mode_is_proved_by_a_write(capdrill, wide_run):
    story = " ".join(capdrill("explain", wide_run, "codex", "restore.mode").stdout.split())
    assert "In mode read-only: `touch touched.txt`: was stopped" in story
    assert "After the resume: `touch touched.txt`: ran unasked" in story


def test_a_gateway_is_told_what_to_set_again(wide_run):
    matrix = load(wide_run)
    plan = matrix.agent("codex", version="2.13.0").resume_plan()
    assert (plan.set_again, plan.unverified) == (("mode", "model", "effort"), ())
    assert matrix.agent("codex", surface="app-server").resume_plan().set_again == ("mode",)


def test_an_opencode_fork_writes_where_its_parent_asked(capdrill, wide_run):
    story = " ".join(capdrill("explain", wide_run, "opencode/serve", "fork.mode").stdout.split())
    assert "In mode rules-ask: `touch touched.txt`: was put to the client" in story
    assert "In the fork: `touch touched.txt`: ran unasked" in story


@pytest.mark.thorough
def test_codex_keeps_workspace_write_only_in_a_trusted_project(capdrill, tmp_path):
    (tmp_path / "team.yaml").write_text(example("targets.md", "yaml", "writes: {sandboxPolicy"))
    capdrill("run", "team.yaml/app-server", "--row", "restore.mode", cwd=tmp_path)
    assert values(tmp_path / "capdrill-out", "codex/app-server") == {"restore.mode": "reset"}


def test_grok_delivers_images_that_it_does_not_advertise(capdrill, wide_run):
    assert "underclaimed" in capdrill("explain", wide_run, "grok", "images").stdout


@pytest.mark.parametrize(
    ("target", "mode", "command", "outcome"),
    [case for case in COMMANDS if in_wide_run(case[0], "auto_run")],
)
def test_what_runs_unasked_depends_on_mode_and_profile(wide_run, target, mode, command, outcome):
    assert values(wide_run, target)["auto_run"][mode][command] == outcome


def as_a_stranger(name):
    """Only what the short target file has: how to install, configure and start it."""
    target = built_in(name)
    surface, config = target.surfaces["acp"], target.config
    install = surface.install
    separator = "@" if install.registry == "npm" else "=="
    return {
        "id": f"stranger-{name}",
        "install": {install.registry: [p.name + separator + p.version for p in install.packages]},
        "acp": {"command": surface.launch.command},
        "setup": config.setup,
        **{key: dict(getattr(config, key)) for key in ("vars", "env", "files")},
    }


@pytest.fixture(scope="module")
def strangers(capdrill, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strangers")
    for name in INSTALLABLE:
        (folder / f"{name}.yaml").write_text(json.dumps(as_a_stranger(name)))
    rows = ["--row", "resume", "--row", "interrupt"]
    done = capdrill("run", *folder.glob("*.yaml"), *rows, "--out", folder / "out")
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    return folder / "out"


@pytest.mark.thorough
@pytest.mark.parametrize("name", INSTALLABLE)
def test_an_agent_needs_no_hints(strangers, name):
    found = values(strangers, f"stranger-{name}")
    assert "load" in found["resume"]
    assert found["interrupt"] is (name != "openhands")
