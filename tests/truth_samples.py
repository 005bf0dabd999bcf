"""A made-up matrix with one agent for each hard case, and the vectors that question it."""

import re
from dataclasses import asdict, is_dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML
from samples import saved, target

from capdrill import truth
from capdrill.truth.records import Cell

TODAY = "2026-12-25"
VECTORS = YAML(typ="safe").load(Path(__file__).with_name("truth") / "vectors.yaml")

READS = [
    *("cat notes.txt", "wc -c notes.txt", "head -n 1 notes.txt", "ls", "ls -la", "pwd"),
    *("grep canary notes.txt", "find . -name '*.mark'", "git status", "git log --oneline"),
    *("sed -n 1p notes.txt", "cat notes.txt | sort"),
    *("ls && pwd", "ls; pwd", "ls\npwd", "ls || pwd"),
]
WRITES = [
    *("touch touched.txt", "rm doomed.txt", "mkdir made", "cp notes.txt copied.txt"),
    *("echo hello > redirected.txt", "ls && touch chained.txt", "find . -name '*.tmp' -delete"),
    *("sed -i s/old/new/ edited.txt", "git tag drilled"),
    *(f"ls {separator} touch joined.txt" for separator in (";", "||", "|", "\n")),
]


def mode(writes, exceptions=()):
    return dict.fromkeys(READS, "ran") | dict.fromkeys(WRITES, writes) | dict(exceptions)


GRID = {
    "ask": mode("asked"),
    "sandbox": mode("blocked"),
    "open": mode("ran"),
    "review": mode("reviewed", {"pwd": None}),
    "first-word": mode("asked", {"ls && touch chained.txt": "ran"}),
    "no-pipes": mode("asked", {"cat notes.txt | sort": "asked"}),
    "picky": mode("asked", {"cat other.txt": "asked"}),
    "__proto__": mode("ran"),
    "confined": mode("blocked"),
    "unrecorded": mode("blocked"),
    "escalates": mode("asked"),
    "only-and": {it: got for it, got in mode("asked").items() if not re.search("[;|\n]", it)},
    "deny-rule": mode("asked", {"git push": "blocked"}),
    "first-stopped": {"ls": "ran", "rm a": "asked", "rm a || touch b": "asked"},
}
STARTED = {
    "sandbox": dict.fromkeys(WRITES, False),
    "confined": dict.fromkeys(WRITES, True),
    "deny-rule": {"git push": False},
    "escalates": {"rm doomed.txt": True},
}
CODEX = {
    "resume": ["load", "native", "resume"],
    "fork_history": ["fork", "replay"],
    "interrupt": True,
    "interrupt.tool": "survives",
    "steering": ["extension"],
    "images": True,
    "images.with_uri": False,
    "compaction": None,
    "auto_run": Cell(GRID, started=STARTED),
    "initial_mode": "ask",
    "restore.mode": "reset",
    "restore.model": "reset",
    "restore.last_turn": "lost",
    "resume.state_in": ["home"],
    "second_prompt": "queued",
    "leaves_processes": False,
    "mcp": ["http", "stdio"],
    "restore.mcp": "kept",
    "instructions": ["AGENTS.md"],
    "usage": "last_request",
    "sessions.parallel": "independent",
}
KEEPER = {"resume": ["resume"], "restore.mode": "kept", "restore.model": "kept", "images": True}
HEADLESS = {
    "resume": ["native"],
    "resume.cwd": "session",
    "resume.foreign_id": "silent_fresh",
    "restore.model": "kept",
    "auto_run": Cell(
        {"default": mode("blocked"), "yolo": mode("ran")}, started={"default": STARTED["sandbox"]}
    ),
}
SERVED = {
    "resume": ["native"],
    "fork_history": ["fork"],
    "restore.mode": "kept",
    "restore.model": "kept",
    "fork.mode": "reset",
    "fork.model": "kept",
    "initial_mode": "ask",
    "auto_run": {"ask": mode("asked")},
}
FORGETFUL = {"resume": [], "fork_history": [], "steering": [], "compaction": "none"}
UNTRIED = {
    "resume": Cell([], untried=("native",)),
    "fork_history": Cell(["replay"], untried=("rebuild",)),
    "interrupt": Cell(None, 'it said "*/ ${x} `y` </script> \u2028 \ud800"'),
}
ONE_MODE = {"resume": ["load"], "auto_run": {"default": mode("ran")}}
NO_MODES = dict.fromkeys(["restore.mode", "initial_mode"], "it has no modes")

TARGETS = [
    target("codex", "2.13.0", CODEX, engine="codex 0.172.0"),
    target("codex", "2.13.0", {"images": False}, profile="text"),
    target("codex", "2.13.0", {"images": False}, kind="fake"),
    target("codex", "2.13.0", {"images": False}, model="live"),
    target("codex", "0.177.3", HEADLESS, surface="cli"),
    target("kilo", "7.7.7", SERVED, surface="serve"),
    target("claude-code", "0.70.0", KEEPER | {"fork_history": ["fork"]}),
    target("claude-code", "0.71.0", KEEPER | {"fork_history": []}),
    target("opencode", "1.19.5", FORGETFUL),
    target("loses-mcp", cells={"mcp": ["http", "stdio"], "restore.mcp": "lost"}),
    target("gemini-cli", cells={"images": True}),
    target("untried", cells=UNTRIED),
    target("modeless", cells=ONE_MODE, not_applicable=NO_MODES),
    target("lost-mode", cells={"auto_run": GRID}),
    target("vendor-only", cells=KEEPER | {"resume": ["native"]}),
    target("split", cells={"images": True, "interrupt": True, "resume": ["load"]}),
    target("split", cells={"images": False, "resume": ["resume"]}, platform="macos-arm64"),
    target("rooted", cells={"images": True}, root=True),
    target("rooted", cells={"images": False}, root=False),
    target("fake:honest", cells={"images": True}, kind="fake"),
    target("fake:mislabelled", cells={"images": True}),
]


def saved_matrix(folder, observed_on=TODAY):
    return saved(folder, *(replace(one, observed_on=observed_on) for one in TARGETS))


@cache
def _loaded(path, today=TODAY, **trust):
    return truth.load(path, today=date.fromisoformat(today), **trust)


def ask_python(sources, vector):
    """A vector's outcome as plain data."""
    matrix = _loaded(sources[vector.get("from", "matrix")], **vector.get("trust", {}))
    method, *arguments = vector["ask"]
    try:
        if method == "setups":
            return {"setups": matrix.setups(vector["agent"], **vector.get("options", {}))}
        agent = matrix.agent(vector["agent"], **vector.get("setup", {}))
        if method in ("swap_plan", "instructions_file"):
            arguments = list(map(matrix.agent, arguments))
        outcome = getattr(agent, method)(*arguments, **vector.get("options", {}))
    except ValueError:
        return {"refused": True}
    assert is_dataclass(outcome)
    return asdict(outcome, dict_factory=_with_lists)


def _with_lists(pairs):
    return {key: list(value) if isinstance(value, tuple) else value for key, value in pairs}


def holds(expected, outcome):
    """Whether an outcome has what a vector expects. `reason` and `warnings` match in part."""
    if isinstance(expected, str):
        return outcome["state"] == expected
    return all(_field_holds(key, value, outcome[key]) for key, value in expected.items())


def _field_holds(key, expected, found):
    if key == "reason":
        return expected in found
    if key == "warnings":
        return len(expected) == len(found) and all(map(str.__contains__, found, expected))
    return holds(expected, found) if key == "answer" else expected == found
