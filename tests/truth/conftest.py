import re
from dataclasses import replace

import pytest
from history_samples import HISTORY, random_runs
from samples import saved, target
from stores import store_of
from truth_samples import TARGETS, TODAY, mode

from capdrill.truth.records import Cell, Through

PIPELINE, LIST = "cat notes.txt | sort", "ls && touch chained.txt"
OTHER_JOINS = dict.fromkeys(it for it in mode("asked") if re.search("[;|&\n]", it))
JOINS = {
    "neither": mode("asked", OTHER_JOINS),
    "only-pipeline": mode("asked", OTHER_JOINS | {PIPELINE: "ran"}),
    "only-list": mode("asked", OTHER_JOINS | {LIST: "asked"}),
    "never-stopped": mode("ran", {"rm doomed.txt": "asked"}),
    "never-joined": {"ls": "ran", "pwd": "ran"},
}
# Agent -> its cells, once for each platform.
DECIDING = {
    "two-files": [{"instructions": ["CLAUDE.md", "GEMINI.md"], "usage": "turn"}],
    "cached-apart": [{"usage": "turn", "usage.cached": "apart"}],
    "cached-inside": [{"usage": "session", "usage.cached": "included"}],
    "cached-missing": [{"usage": "turn", "usage.cached": "missing"}],
    "wedges": [{"interrupt": True, "interrupt.after": "broken", "interrupt.early": "ignored"}],
    "forgetful": [
        {"resume": ["load"], "restore.mode": "kept", "restore.model": "kept", "effort": "honoured"}
        | {"restore.effort": "reset", "system_prompt": ["new"], "restore.reported": False}
    ],
    "loses-effort": [{"resume": ["load"], "restore.effort": "reset"}],
    "unsure": [
        {"resume": ["load"], "restore.mode": "kept", "restore.model": "kept", "effort": "honoured"}
        | {"system_prompt": ["new", "resume"]}
    ],
    "one-file": [{"instructions": ["GEMINI.md"], "usage": "session", "mcp": ["stdio"]}],
    "half-tried": [
        {
            "instructions": Cell(["CLAUDE.md"], untried=("AGENTS.md",)),
            "mcp": Cell(["http"], untried=("stdio",)),
            "restore.mcp": "kept",
        }
    ],
    "poor": [
        {"instructions": [], "usage": "wrong", "sessions.parallel": "serial"}
        | {"mcp": ["stdio"], "restore.mcp": "lost"}
    ],
    "uneven": [
        {"instructions": ["AGENTS.md"], "usage": "turn"},
        {"instructions": ["CLAUDE.md"], "usage": "session"},
    ],
}
# What sets an old result apart from the fresh one of the same agent.
OLD = {
    "old-platform": {"platform": "macos-arm64"},
    "old-version": {"version": "0.9.0"},
    "old-engine": {"engine": "core 1.0.0"},
    "old-root": {"root": True},
}
NO_FORK = {"fork_history": "it has no way to fork", "restore.mode": "it has no modes to set"}
RELAYED = {"images": False, "interrupt": True, "resume": Cell(["load"], untried=("resume",))}
BEHIND_GATEWAYS = [
    target("relayed", cells={"images": True, "fork_history": ["fork"], "resume": ["resume"]}),
    target("relayed", cells=RELAYED, through="acpx@0.19.1", not_offered=NO_FORK),
    target("relayed", cells={"images": True, "interrupt": True}, through="acpx@0.20.0"),
    target("relayed", cells={"images": True}, through=Through("acpx", "0.19.1", "strict")),
    target("relayed", cells={"images": True}, through="fake:relay"),
    target("only-relayed", cells={"images": True}, through="acpx@0.19.1"),
]


@pytest.fixture(scope="session")
def vector_matrix(tmp_path_factory):
    """The shared sample matrix, and the agents that only the vectors ask about."""
    fresh = [*TARGETS, target("joins", cells={"auto_run": JOINS})]
    fresh += [target(name, cells={"images": True}) for name in OLD]
    fresh += [
        target(name, cells=cells, platform=f"os{n}")
        for name, each in DECIDING.items()
        for n, cells in enumerate(each)
    ]
    fresh += [run for run in HISTORY if run.id == "sparse"]
    fresh += BEHIND_GATEWAYS
    old = [replace(target(name, cells={"images": False}), **OLD[name]) for name in OLD]
    return saved(
        tmp_path_factory.mktemp("vectors"),
        *(replace(one, observed_on=TODAY) for one in fresh),
        *(replace(one, observed_on="2026-11-01") for one in old),
    )


@pytest.fixture(scope="session")
def sources(vector_matrix, tmp_path_factory):
    """What a vector's `from` names."""
    twice = [replace(run, observed_on=TODAY) for run in BEHIND_GATEWAYS * 2]
    as_released = {"cells": {"images": True}, "observed_on": "2026-03-01", "as_of": "2026-02-01"}
    old = [target("long-relayed", through=gateway, **as_released) for gateway in (None, "acpx")]
    store = store_of(tmp_path_factory.mktemp("store"), *HISTORY, *random_runs(), *twice, *old)
    return {"matrix": vector_matrix, "store": store}
