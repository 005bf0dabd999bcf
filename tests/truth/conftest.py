import re
from dataclasses import replace

import pytest
from samples import saved, target
from truth_samples import TARGETS, TODAY, mode

PIPELINE, LIST = "cat notes.txt | sort", "ls && touch chained.txt"
OTHER_JOINS = dict.fromkeys(it for it in mode("asked") if re.search("[;|&\n]", it))
JOINS = {
    "neither": mode("asked", OTHER_JOINS),
    "only-pipeline": mode("asked", OTHER_JOINS | {PIPELINE: "ran"}),
    "only-list": mode("asked", OTHER_JOINS | {LIST: "asked"}),
    "never-stopped": mode("ran", {"rm doomed.txt": "asked"}),
    "never-joined": {"ls": "ran", "pwd": "ran"},
}
# What sets an old result apart from the fresh one of the same agent.
OLD = {
    "old-platform": {"platform": "macos-arm64"},
    "old-version": {"version": "0.9.0"},
    "old-engine": {"engine": "core 1.0.0"},
    "old-root": {"root": True},
}


@pytest.fixture(scope="session")
def vector_matrix(tmp_path_factory):
    """The shared sample matrix, and the agents that only the vectors ask about."""
    fresh = [*TARGETS, target("joins", cells={"auto_run": JOINS})]
    fresh += [target(name, cells={"images": True}) for name in OLD]
    old = [replace(target(name, cells={"images": False}), **OLD[name]) for name in OLD]
    return saved(
        tmp_path_factory.mktemp("vectors"),
        *(replace(one, observed_on=TODAY) for one in fresh),
        *(replace(one, observed_on="2026-11-01") for one in old),
    )
