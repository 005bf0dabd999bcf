"""`capdrill gateway`, as its users run it."""

import json
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from capdrill.core.places import DATA
from capdrill.gateway.cases import all_checks


@pytest.mark.wide
def test_the_reference_gateway_passes(capdrill, reference, matrix, tmp_path):
    """The other five providers pass in test_defects.py, beside each defect's own check."""
    options = ["--matrix", matrix, "--skip", "kit", "--provider", "claude,codex", "--walks", 3]
    done = capdrill("gateway", *options, "--json", "--", *reference(), cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report == json.loads((tmp_path / "capdrill-out/gateway.json").read_text())
    assert [path.name for path in tmp_path.iterdir()] == ["capdrill-out"]
    verdicts = {name: check["verdict"] for name, check in report["checks"].items()}
    assert report["not_run"] == ["cursor-workspace", "kit"]
    assert verdicts == {c.name: "holds" for c in all_checks() if c.name not in report["not_run"]}
    findings = report["checks"]["named-conversation"]["findings"]
    lanes = {(name, mode) for name in ("claude", "codex") for mode in ("sync", "async")}
    assert {(each["provider"], each["mode"]) for each in findings} == lanes


@pytest.mark.sandbox
def test_a_violation_and_a_missing_tool_are_in_every_report(capdrill, reference, tmp_path):
    (tmp_path / "conftest.py").write_text("raise SystemExit('the user has a broken conftest.py')")
    options = ["--check", "named-conversation,kit", "--provider", "claude", "--out", "out"]
    done = capdrill("gateway", *options, "--", *reference("continues-the-active-id"), cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    reports = {file.suffix: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert reports.keys() == {".json", ".md", ".html", ".xml"}
    for text in (" ".join(done.stdout.split()), *reports.values()):
        assert "named the conversation of ask-1 and reached that of ask-2" in text
        assert "the gateway has no tool config_init" in text
        assert str(tmp_path) not in text
    totals = ElementTree.fromstring(reports[".xml"]).attrib
    assert (totals["failures"], totals["errors"]) == ("2", "8")


@pytest.mark.sandbox
def test_a_misspelt_check_is_named(capdrill, tmp_path):
    done = capdrill("gateway", "--check", "every_trun", "--", "true", cwd=tmp_path)
    assert done.returncode == 2
    assert "Did you mean 'every-turn'?" in done.stderr


@pytest.mark.sandbox
def test_the_suite_runs_under_bare_pytest(reference):
    files = [f"conformance/gateway/test_{name}.py" for name in ("codex_resume", "cursor_workspace")]
    option = f"--gateway={shlex.join(reference('ranks-workspace'))}"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files, option]
    done = subprocess.run(command, cwd=DATA, capture_output=True, text=True, check=False)
    assert "1 failed, 1 passed" in done.stdout
    assert "violated: cursor, async: a request with two paths started the provider" in done.stdout
