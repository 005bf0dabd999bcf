"""--reuse takes over what cannot have changed, and nothing else."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
from doc_examples import example
from drilling import contents, entries, record, wrapped_fake

from capdrill.runner import reuse
from capdrill.runner.fingerprint import Fingerprints, drill_digests
from capdrill.runner.job import RunOptions, Task
from capdrill.runner.subjects import locate_subjects
from capdrill.targets.catalog import find_setup

IMAGES = Task("fake:honest", "images", ["images"])


@pytest.fixture(scope="module")
def earlier(capdrill, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    capdrill("run", "fake:honest", "fake:crashes", "--row", "images", "-n", 1, "--out", out)
    return out


@pytest.fixture
def copy(earlier, tmp_path):
    return shutil.copytree(earlier, tmp_path / "copy")


@pytest.mark.sandbox
def test_an_unknown_is_drilled_again_and_the_rest_taken_over(earlier, capdrill, tmp_path):
    targets = ["fake:honest", "fake:crashes", "--row", "images"]
    capdrill("run", *targets, "--reuse", earlier, "--out", tmp_path)
    reused = {drill["target"]: drill["reused"] for drill in record(tmp_path)["drills"]}
    assert reused == {"fake:honest": True, "fake:crashes": False}
    assert entries(tmp_path) == entries(earlier)
    evidence = entries(earlier)[1]["cells"]["images"]["evidence"]
    assert contents(tmp_path / evidence) == contents(earlier / evidence) != {}


@pytest.mark.sandbox
def test_into_the_same_folder_it_starts_nothing_and_keeps_the_date(copy, capdrill):
    old = record(copy)
    old["drills"][1]["observed_on"] = "2020-02-02"
    (copy / "run.json").write_text(json.dumps(old))
    for _ in range(2):
        done = capdrill("run", "fake:honest", "--row", "images", "--reuse", copy, "--out", copy)
        assert done.returncode == 0
        assert entries(copy)[0]["observed_on"] == "2020-02-02"
        assert (record(copy)["workers"], record(copy)["cpu_seconds"]["agents"]) == (0, 0)


@pytest.mark.sandbox
@pytest.mark.parametrize("harm", ["more rows", "edited", "missing"])
def test_evidence_that_falls_short_is_not_taken_over(harm, copy):
    found, task = reuse.read_earlier(copy, copy), IMAGES
    ((fingerprint, drill),) = found.drills.items()
    assert found.outcome(task, fingerprint)
    observations = copy / drill["evidence"] / "observations.json"
    if harm == "more rows":
        task = replace(task, rows=["images", "images.with_uri"])
    elif harm == "edited":
        observations.write_text(observations.read_text().replace('"value": true', '"value": false'))
    else:
        observations.with_name("history.jsonl").unlink()
    assert found.outcome(task, fingerprint) is None


def fingerprint_of(target, out, task=IMAGES, isolation="namespace", **more):
    options = RunOptions(isolation=isolation, **more)
    fingerprints = Fingerprints(options, out)
    fingerprints.add(task.target, locate_subjects(find_setup(str(target)), options))
    return fingerprints.of(task)


@pytest.mark.sandbox
def test_every_ingredient_changes_the_fingerprint(tmp_path, monkeypatch):
    target = wrapped_fake(tmp_path / "agent")
    out = target.with_name("out")
    fingerprint = partial(fingerprint_of, target, out)
    seen = [fingerprint()]
    out.mkdir()
    (out / "matrix.json").write_text("{}")
    assert fingerprint() == seen[0], "a run's own results are not part of the agent"
    seen += [fingerprint(isolation="process"), fingerprint(patience=1)]
    seen += [fingerprint(replace(IMAGES, repeat=2))]
    for file in (target, target.with_name("agent.sh"), target.with_name("helper.py")):
        with file.open("a") as text:
            text.write("\n")
        seen.append(fingerprint())
    for part in ("of_capdrill", "of_tools"):
        monkeypatch.setattr(f"capdrill.runner.fingerprint.{part}", lambda: "changed")
        seen.append(fingerprint())
    monkeypatch.setattr(
        "capdrill.runner.fingerprint.drill_digests", lambda *_: {"images": "edited"}
    )
    seen.append(fingerprint())
    assert len(set(filter(None, seen))) == len(seen)


@pytest.mark.sandbox
def test_the_file_that_a_target_extends_is_an_ingredient(tmp_path):
    base = wrapped_fake(tmp_path / "base")
    (tmp_path / "team").mkdir()
    (target := tmp_path / "team/agent.yaml").write_text("extends: ../base/agent.yaml")
    before = fingerprint_of(target, tmp_path / "out")
    base.write_text(base.read_text() + "\n")
    assert fingerprint_of(target, tmp_path / "out") not in (before, None)


@pytest.mark.parametrize("out", ["out", ".", ".."])
def test_a_users_drill_depends_on_all_in_its_folder(tmp_path, out):
    (tmp_path / "test_notes.py").write_text(example("drills.md", "python"))
    options = RunOptions(drills=(str(tmp_path),))
    before = drill_digests(options, tmp_path / out)
    (tmp_path / "prompt.txt").write_text("What the drill may read")
    after = drill_digests(options, tmp_path / out)
    assert [name for name in before if before[name] != after[name]] == ["own-acme.notes"]
