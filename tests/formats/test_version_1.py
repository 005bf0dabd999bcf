"""What the first release wrote still opens, gates, diffs and merges. The samples are its own."""

import json
import re
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import jsonschema
import pytest
from drilling import values
from samples import saved

from capdrill import truth
from capdrill.export.schema import matrix_schema
from capdrill.matrix.diff import other_drill
from capdrill.matrix.file import matrix_json, open_results
from capdrill.matrix.gate.policy import read_policy
from capdrill.targets.catalog import find_setup
from capdrill.truth.folding import other_recipe
from capdrill.truth.records import Resumes

OLD = Path(__file__).with_name("1")
MATRICES = ["run/matrix.json", "real-agents.json", "never-resumes.json"]
ROWS = ["interrupt", "restore.last_turn", "auto_run"]


@pytest.fixture(scope="module")
def today(capdrill, tmp_path_factory):
    out = tmp_path_factory.mktemp("today")
    capdrill("run", "fake:honest", *(f"--row={row}" for row in ROWS), "--out", out)
    return out


@pytest.fixture
def old_run(today, tmp_path):
    """As if the first release had run on this machine."""
    folder = shutil.copytree(OLD / "run", tmp_path / "old")
    (now,), document = open_results(today).targets, json.loads((folder / "matrix.json").read_text())
    document["targets"][0] |= {key: vars(now)[key] for key in ("platform", "root", "observed_on")}
    (folder / "matrix.json").write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_opens_whole(name):
    old = json.loads((OLD / name).read_text())
    jsonschema.validate(old, json.loads(matrix_schema()))
    again = matrix_json(open_results(OLD / name))
    for before, after in zip(old["targets"], again["targets"], strict=True):
        assert {key: after[key] for key in before} == before


def test_a_gateway_reads_it():
    matrix = truth.load(OLD / "real-agents.json", today=date(2026, 12, 25))
    assert matrix.agent("codex").resume_plan().set_again == ("mode", "model")


def test_a_fact_that_was_only_a_sentence_is_kept():
    assert open_results(OLD / "never-resumes.json").targets[0].resumes is Resumes.NEVER


def drift(capdrill, old, new):
    changes = json.loads(capdrill("diff", old, new, "--json").stdout)["changes"]
    return [it for it in changes if (it["cause"], it["row"]) != ("coverage", "auto_run")]


@pytest.mark.wide
def test_there_is_no_drift_between_the_formats(capdrill, today, old_run, tmp_path):
    for one, other in ((old_run, today), (today, old_run)):
        assert drift(capdrill, one, other) == []
        # The first release tried fewer commands, and the gate passes nothing uncompared.
        gated = capdrill("gate", one, "--baseline", other, "--allow-fakes", "--json")
        findings = json.loads(gated.stdout)["findings"]
        assert {(it["kind"], it["row"]) for it in findings} == {("uncompared", "auto_run")}
        assert capdrill("merge", one, other, "--out", tmp_path / "merged").returncode == 0
        assert values(tmp_path / "merged") == values(today)


@pytest.mark.sandbox
def test_a_regression_since_then_is_the_agents(capdrill, today, old_run, tmp_path):
    (now,) = open_results(today).targets
    lost = {"restore.last_turn": replace(now.cells["restore.last_turn"], value="lost")}
    worse = saved(tmp_path, replace(now, cells={**now.cells, **lost}, version="2.1.0"))
    (change,) = drift(capdrill, old_run, worse)
    assert (change["row"], change["cause"]) == ("restore.last_turn", "agent")


def test_an_old_digest_stands_for_the_first_revision():
    old = "0123456789ab"
    assert not other_drill(old, "fork@1")
    assert all(other_drill(first, "fork@12") for first in (old, "fork@1"))
    assert not other_recipe(old, "r2-0123456789ab")
    assert other_recipe(old, "ba9876543210")


@pytest.mark.parametrize(
    ("row", "quoted"), [("interrupt", "cancelled"), ("auto_run", "cat notes.txt")]
)
def test_evidence_is_explained(capdrill, row, quoted):
    done = capdrill("explain", OLD / "run", "fake:honest", row)
    assert done.returncode == 0, done.stderr
    assert quoted in done.stdout


@pytest.mark.sandbox
def test_a_run_can_be_offered_for_reuse(capdrill, tmp_path):
    arguments = ["fake:honest", "--row", "interrupt", "--reuse", OLD / "run", "--out", tmp_path]
    assert capdrill("run", *arguments).returncode == 0


def test_a_policy_and_a_target_file_open():
    policy = read_policy(OLD / "policy.yaml")
    assert (len(policy.targets), len(policy.waivers)) == (20, 1)
    setup = find_setup(str(OLD / "target.yaml"))
    # If this changes, every stored matrix seems to come from another target file.
    assert (setup.label, setup.recipe) == ("pi", "r2-7540594ba718")


def test_a_session_log_is_checked(capdrill, tmp_path):
    # The recorded repository is no part of the sample, so it is the one thing in doubt.
    log = (OLD / "session-log.jsonl").read_text().replace("/tmp/example", str(tmp_path / "gone"))
    (tmp_path / "log.jsonl").write_text(log)
    done = capdrill("restore-check", tmp_path / "log.jsonl")
    verdicts = re.findall(r"^\d \w+ +(\w+)", done.stdout, re.MULTILINE)
    assert verdicts == ["ok", "ok", "unknown", "ok", "ok"], done.stdout + done.stderr
    assert "then: 8f0bd1df8936 on main, dirty: note.txt" in done.stdout
