"""Each drill has a sandbox and a worker to itself, so no value depends on another drill."""

import json

import pytest
from drilling import record, values, wrapped_fake


@pytest.mark.sandbox
def test_no_drill_finds_a_home_that_another_has_used(capdrill, tmp_path):
    file = wrapped_fake(tmp_path / "agent", 'mkdir "$HOME/used" || exit 1')
    capdrill("run", file, "--row", "compaction,images,interrupt", "-n1", "--out", tmp_path / "out")
    assert values(tmp_path / "out") == {"compaction": "own", "images": True, "interrupt": True}
    assert [drill["processes"] for drill in record(tmp_path / "out")["drills"]] == [1, 1, 1]


@pytest.mark.sandbox
@pytest.mark.parametrize(("flags", "seen"), [([], ["a", "b"]), (["--no-sharing"], [])])
def test_a_compile_cache_is_one_targets_own(capdrill, tmp_path, flags, seen):
    """Each agent leaves its name in the cache, and tells the evidence which names it finds."""
    script = 'at=$NODE_COMPILE_CACHE; [ "$at" ] && touch "$at/{}" && echo has $(ls "$at") >&2'
    files = [wrapped_fake(tmp_path / it, script.replace("{}", it), id=it) for it in "ab"]
    capdrill("run", *files, "--row", "interrupt", *flags, "-n1", "--out", tmp_path / "out")
    histories = sorted(tmp_path.glob("out/evidence/*/interrupt/history.jsonl"))
    events = [json.loads(line) for file in histories for line in file.read_text().splitlines()]
    said = [event["text"].strip() for event in events if event.get("kind") == "stderr"]
    assert len(histories) == 2
    assert said == [f"has {name}" for name in seen]
