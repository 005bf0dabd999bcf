import subprocess
from dataclasses import replace

import pytest
from filelock import FileLock
from samples import saved, target
from truth_samples import TARGETS, TODAY, mode

TYPESCRIPT = "7.1.2"
STRICT = [
    *("--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes"),
    *("--noUnusedLocals", "--noUnusedParameters", "--noPropertyAccessFromIndexSignature"),
    *("--erasableSyntaxOnly", "--target", "es2020", "--module", "nodenext"),
]


PIPELINE, LIST = "cat notes.txt | sort", "ls && touch chained.txt"
JOINS = {
    "neither": mode("asked", {PIPELINE: None, LIST: None}),
    "only-pipeline": mode("asked", {LIST: None}),
    "only-list": mode("asked", {PIPELINE: None}),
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


@pytest.fixture(scope="session")
def run_typescript(pytestconfig):
    """Compile a file with the real tsc, run it with node, and return what it printed."""
    prefix = pytestconfig.cache.mkdir(f"typescript-{TYPESCRIPT}")
    with FileLock(prefix / "lock"):
        if not (prefix / "installed").exists():
            install = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([*install, "--prefix", prefix, f"typescript@{TYPESCRIPT}"], check=True)
            (prefix / "installed").touch()

    def run(source):
        (source.parent / "package.json").write_text('{"type": "module"}')
        tsc = prefix / "node_modules/.bin/tsc"
        subprocess.run([tsc, *STRICT, source.name], cwd=source.parent, check=True)
        return subprocess.check_output(["node", source.with_suffix(".js")], encoding="utf-8")

    return run
