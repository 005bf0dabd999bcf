"""What this machine offers, and what can be drilled on it."""

import json

import pytest

from capdrill.sandbox.machine import cores, memory

V1 = {
    "cpu/job/cpu.cfs_quota_us": "50000",
    "cpu/job/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "1000000",
    "memory/job/memory.limit_in_bytes": "9223372036854771712",
}
V2 = {"a/cpu.max": "100000 100000", "a/job/cpu.max": "max 100000", "a/job/memory.max": "1000000"}
NO_LIMITS = {"cpu.max": "max 100000", "memory.max": "max"}


def machine(root, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return cores(root), memory(root)


@pytest.mark.parametrize(
    ("groups", "files"), [("4:memory:/job\n1:cpu,cpuacct:/job", V1), ("0::/a/job", V2)]
)
def test_the_tightest_limit_of_any_control_group_holds(groups, files, tmp_path):
    assert machine(tmp_path, groups, files) == (1, 1_000_000)


def test_without_limits_it_is_the_whole_machine(tmp_path):
    whole = cores(tmp_path), memory(tmp_path)
    assert machine(tmp_path, "0::/", NO_LIMITS) == whole


@pytest.mark.sandbox
def test_targets_says_what_cannot_be_drilled_and_why(capdrill, tmp_path):
    (tmp_path / "mine.yaml").write_text("id: mine\nacp: {command: [no-such-program]}\n")
    names = ["codex", "cursor", "custom", tmp_path / "mine.yaml"]
    listed = json.loads(capdrill("targets", *names, "--fakes", "--json").stdout)["targets"]
    why_not = {entry["id"]: entry["why_not"] for entry in listed}
    assert why_not["codex"] == why_not["fake:honest"] == ""
    assert "account" in why_not["cursor"]
    assert why_not["custom"].startswith("disabled: ")
    assert "not on PATH" in why_not["mine"]

    lines = capdrill("targets").stdout.splitlines()
    assert any(listed[0]["surfaces"]["acp"]["pin"] in line for line in lines)
    assert max(map(len, lines)) <= 100
