"""The examples of docs/ground-truth.md, run against the made-up matrix."""

import json
import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import doc_examples
import pytest
from truth_samples import saved_matrix

from capdrill.export.mcp_tools import TOOLS

PAGE = (Path(__file__).parents[2] / "docs/ground-truth.md").read_text(encoding="utf-8")


def examples(language):
    return "".join(doc_examples.examples("ground-truth.md", language))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    # The page is read long after its matrix was drilled.
    saved_matrix(tmp_path / "reports", (date.today() - timedelta(days=90)).isoformat())
    monkeypatch.chdir(tmp_path)


def test_python_examples(capsys):
    exec(examples("python"), {})
    said = re.findall(r"print\(.*\)  # (.*)", examples("python"))
    assert capsys.readouterr().out.splitlines() == said != []


@pytest.mark.sandbox
def test_shell_and_typescript_examples(tmp_path, capdrill, run_typescript):
    spec = tmp_path / "harnesses/codex.yaml"
    spec.parent.mkdir()
    spec.write_text("id: codex\ncapabilities:\n  images: false\n")
    for line in examples("sh").splitlines():
        words = shlex.split(line, comments=True)[1:]
        result = capdrill(*words, *(["--max-age-days", "99"] if "sync" in words else []))
        assert result.returncode == 0, result.stderr
    assert "images: true" in spec.read_text()
    (tmp_path / "example.ts").write_text(examples("ts"))
    said = re.findall(r"; // (.*)", examples("ts"))
    assert run_typescript(tmp_path / "example.ts").splitlines() == said


@pytest.mark.sandbox
def test_the_mcp_configuration_starts(capdrill):
    server = json.loads(examples("json"))["mcpServers"]["capdrill"]
    assert capdrill(*server["args"], input="").returncode == 0


def test_every_tool_is_described():
    assert [tool for tool in TOOLS if f"`{tool}`" not in PAGE] == []
