"""A gateway that runs from a build of the user's own."""

import json

import pytest

from capdrill.core.errors import InputError
from capdrill.targets.gateway import find_gateway
from capdrill.targets.local import build_version, files_named, folders_from_environment


@pytest.fixture
def setup():
    return find_gateway("llm-cli-gateway").setup


@pytest.fixture
def build(tmp_path, monkeypatch):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/index.js").touch()
    monkeypatch.setenv("LLM_CLI_GATEWAY", str(tmp_path))
    return tmp_path


def test_the_build_is_found_and_mounted(setup, build):
    found = files_named(setup)
    assert str(build / "dist/index.js") in dict(found.located).values()
    assert build / "dist" in found.mounts


def test_the_evidence_calls_the_build_by_its_variable(setup, build):
    assert folders_from_environment(setup) == [(build, "${env.LLM_CLI_GATEWAY}")]


@pytest.mark.parametrize(
    ("folder", "cause"), [("", "is not set"), ("/nowhere", "no file /nowhere")]
)
def test_a_missing_build_is_refused_with_what_to_set(setup, monkeypatch, folder, cause):
    monkeypatch.setenv("LLM_CLI_GATEWAY", folder)
    with pytest.raises(InputError, match=f"{cause}.* set LLM_CLI_GATEWAY to its folder"):
        files_named(setup)


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("package.json", json.dumps({"name": "@me/llm-cli-gateway", "version": "3.1.0"}), "3.1.0"),
        ("pyproject.toml", '[project]\nname = "llm-cli-gateway"\nversion = "2.0"', "2.0"),
        ("package.json", json.dumps({"name": "another", "version": "3.1.0"}), "unknown"),
        ("package.json", "[broken", "unknown"),
    ],
)
def test_only_its_own_manifest_gives_its_version(setup, build, name, text, version):
    (build / name).write_text(text)
    assert build_version(setup) == version


def test_the_users_environment_reaches_only_a_command(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("id: mine\nbehind: acp\nacp: {command: sh}\nenv: {KEY: '${env.KEY}'}")
    with pytest.raises(InputError, match="unknown variable"):
        find_gateway(str(file))
