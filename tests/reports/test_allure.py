"""Allure results: of a matrix, and of drills under the user's own pytest."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from report_samples import REPLY, saved_hostile_run, saved_run

from capdrill.reports.cases import CaseOutcome, ReportedCase, write_allure

DRILL = """
from capdrill.drill import flag, observes

@observes(flag("acme.notes", "Does the prompt reach the model?"))
def test_notes(rig):
    word = rig.nonce()
    rig.record(rig.start().new_session().ask(text=word).model_saw(word))
"""


def results_in(folder):
    results = [json.loads(path.read_text()) for path in folder.glob("*-result.json")]
    return {result["name"]: result for result in results}


def attached(folder, result):
    return {each["name"]: (folder / each["source"]).read_text() for each in result["attachments"]}


def test_a_cell_is_a_result_with_its_proof(capdrill, tmp_path):
    done = capdrill("report", saved_run(tmp_path), "--format", "allure", cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    out = tmp_path / "allure-results"
    results = results_in(out)
    statuses = Counter(result["status"] for result in results.values())
    assert statuses == {"passed": 6, "failed": 2, "broken": 4}
    resume, overclaimed = results["alpha: resume"], results["alpha: auto_run"]
    assert resume["steps"][1]["name"].startswith("After session/load")
    assert REPLY in attached(out, resume)["timeline"]
    assert list(attached(out, overclaimed)) == ["timeline", "history.jsonl"]
    assert "overclaimed: alpha.yaml:31" in overclaimed["statusDetails"]["message"]


def test_a_history_id_is_that_of_earlier_reports(tmp_path):
    cases = [ReportedCase("rules", name, CaseOutcome.PASSED, "holds") for name in "ab"]
    write_allure(cases, tmp_path)
    results = results_in(tmp_path)
    assert results["rules: b"]["historyId"] == "ce44f50146535a4baf80d2cac9e4fc11"
    assert results["rules: a"]["historyId"] != results["rules: b"]["historyId"]


def test_results_are_added_to_those_in_the_folder(tmp_path):
    for name in "ab":
        write_allure([ReportedCase("rules", name, CaseOutcome.PASSED, "holds")], tmp_path)
    assert results_in(tmp_path).keys() == {"rules: a", "rules: b"}


def test_a_file_in_the_folders_place_is_bad_input(capdrill, tmp_path):
    path = saved_run(tmp_path)
    done = capdrill("report", path, "--format", "allure", "--out", path)
    assert done.returncode == 2
    assert "cannot make the folder" in done.stderr


def test_an_agents_text_stays_text(capdrill, tmp_path):
    capdrill("report", saved_hostile_run(tmp_path), "--format", "allure", "--out", tmp_path / "out")
    descriptions = [each["descriptionHtml"] for each in results_in(tmp_path / "out").values()]
    assert len(descriptions) == 7
    assert not any("<img" in each for each in descriptions)


@pytest.mark.sandbox
def test_the_users_pytest_gives_allure_a_drills_value_and_evidence(tmp_path):
    (tmp_path / "test_notes.py").write_text(DRILL)
    options = "--capdrill-target=fake:honest", "--alluredir=out"
    command = [sys.executable, "-m", "pytest", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

    (result,) = results_in(tmp_path / "out").values()
    (step,) = result["steps"]
    assert step["name"] == "acme.notes: yes"
    assert step["steps"], "the value has its proof"
    files = attached(tmp_path / "out", result)
    assert json.loads(files["observations.json"])["observations"][0]["value"] is True
    assert '"model_request"' in files["history.jsonl"]
