"""A user's drills, under `capdrill run` and under their own pytest."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from doc_examples import example
from drilling import cells, entries, values

from capdrill.core.errors import InputError
from capdrill.drill import choice, flag, ways
from capdrill.drill.suite import load_suite

NOTES = example("drills.md", "python")
IMPORTS = "import pytest\nfrom capdrill.drill import *\n"
# Row -> its drill's body or decorator, and what the unknown cell says.
FAULTY = {
    "gives_up": ("raise Inconclusive('too dark')", "too dark"),
    "crashes": ("rig.record(True); 1 / 0", "ZeroDivisionError"),
    "asserts": ("assert rig.nonce() == ''", "AssertionError"),
    "forgets": ("pass", "record"),
    "misrecords": ("rig.record('yes')", "'yes'"),
    "skips": ("pytest.skip('not today')", "not today"),
    "exits": ("raise SystemExit(0)", "SystemExit"),
    "marked": ("@pytest.mark.skip(reason='later')", "cannot be skipped: later"),
    "hopes": ("@pytest.mark.xfail(run=False)", "did not run"),
    "misnames": ("rig.record(True, untried=[1])", "`untried` takes"),
    "varies": ("@pytest.mark.parametrize('tmp_path', [1, 2])", "cannot be parametrized"),
}


def drill(name, text="rig.record(True)", more=""):
    mark, body = (text, "rig.record(True)") if text.startswith("@") else ("", text)
    declared = f"@observes(flag('acme.{name}', 'Is it so?'){more})"
    return f"{mark}\n{declared}\ndef test_{name}(rig, tmp_path):\n    {body}\n"


def folder_with(folder, text, name="test_own.py"):
    (folder / name).write_text(text)
    return folder


def own_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-rE", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = folder_with(tmp_path_factory.mktemp("project"), NOTES, "test_notes.py")
    faulty = (drill(name, text) for name, (text, _) in FAULTY.items())
    return folder_with(folder, "\n".join([IMPORTS, *faulty]))


@pytest.fixture(scope="module")
def drilled(project, capdrill, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    rows = [f"--row=acme.{name}" for name in ("notes", *FAULTY)]
    done = capdrill("run", "fake:honest", "--drills", project, *rows, "-n", 2, "--out", out)
    assert done.returncode == 3, done.stderr
    return out


@pytest.mark.sandbox
def test_the_example_gives_a_cell_and_the_matrix_describes_its_row(drilled):
    cell = cells(drilled)["acme.notes"]
    assert (cell["value"], cell["drill"]) == (True, "own-acme.notes@1")
    row = json.loads((drilled / "matrix.json").read_text())["rows"]["acme.notes"]
    assert row["question"] == "Does the prompt's last line reach the model?"


@pytest.mark.sandbox
@pytest.mark.parametrize("name", FAULTY)
def test_a_drill_that_cannot_run_leaves_an_unknown_with_the_cause(drilled, name):
    cell = cells(drilled)[f"acme.{name}"]
    assert cell["value"] is None
    assert FAULTY[name][1] in cell["reason"]


@pytest.fixture(scope="module")
def scripted(capdrill, tmp_path_factory):
    """The cells by dialect. The agent returns Anthropic's blocks whole, but only Gemini's text."""
    folder = tmp_path_factory.mktemp("scripted")
    folder_with(folder, example("drills.md", "python", "new_signature"), "test_signed.py")
    ask = "rig.conversation()[0].attempt({}Step(signature=new_signature())); rig.record(True)"
    greedy = drill("greedy", ask.format("")) + drill("late", ask.format("Step(), "))
    folder_with(folder, IMPORTS + greedy)
    agent = {
        "command": [sys.executable, str(Path(__file__).parents[1] / "strangers/spec_agent.py")]
    }
    for api in ("anthropic", "gemini", "chat"):
        target = {"id": api, "acp": agent, "env": {"MODEL_URL": "${model_url}", "API": api}}
        folder_with(folder, json.dumps(target), f"{api}.yaml")
    rows, out = "--row=acme.signed,acme.greedy,acme.late", folder / "out"
    done = capdrill("run", *folder.glob("*.yaml"), "--drills", folder, rows, "-n", 2, "--out", out)
    assert done.returncode == 3, done.stderr
    return {entry["id"]: entry["cells"] for entry in entries(out)}


@pytest.mark.wide
def test_the_signed_example_tells_kept_from_lost_and_from_no_signatures(scripted):
    assert scripted["anthropic"]["acme.signed"]["value"] is True
    assert scripted["gemini"]["acme.signed"]["value"] is False
    assert "acme.signed" not in scripted["chat"]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("dialect", "row", "reason"),
    [
        ("chat", "acme.greedy", "the chat dialect cannot carry the scripted signature"),
        ("anthropic", "acme.late", "the turn ended before its step with signature"),
    ],
)
def test_a_drill_that_got_less_than_it_scripted_is_unknown(scripted, dialect, row, reason):
    assert scripted[dialect][row]["value"] is None
    assert reason in scripted[dialect][row]["reason"]


@pytest.mark.sandbox
def test_the_users_pytest_runs_the_example_and_skips_nothing(project):
    done = own_pytest(project, "--capdrill-target", "fake:honest")
    assert done.returncode == 1
    assert "fake:honest acme.notes: yes" in done.stdout
    errors = [line for line in done.stdout.splitlines() if line.startswith("ERROR ")]
    assert [name for name in FAULTY if f"test_{name}[" not in "".join(errors)] == []
    assert "test_notes" not in "".join(errors)
    assert "skipped" not in done.stdout.splitlines()[-1]


@pytest.mark.sandbox
def test_the_users_pytest_fails_on_a_broken_claim_and_keeps_its_own_options(tmp_path):
    folder_with(tmp_path, IMPORTS + drill("works", "rig.record(False)"))
    folder_with(tmp_path, "Agent,acme.works\nfake:honest,yes\n", "table.csv")
    folder_with(
        tmp_path, "def pytest_addoption(parser): parser.addoption('--target')", "conftest.py"
    )
    options = ["--target=staging", "--capdrill-target=fake:honest", "--capdrill-claims=table.csv"]
    done = own_pytest(tmp_path, *options)
    assert done.returncode == 1
    assert "acme.works is overclaimed" in done.stdout


@pytest.mark.sandbox
def test_needs_that_no_target_meets_are_an_error(capdrill, tmp_path):
    folder_with(tmp_path, IMPORTS + drill("latest", more=", needs=Can.RESUME_LATEST"))
    done = capdrill("run", "fake:honest", "--drills", ".", cwd=tmp_path)
    assert done.returncode == 2
    assert "acme.latest" in done.stderr
    done = own_pytest(tmp_path, "--capdrill-target", "fake:honest")
    assert done.returncode == 1
    assert "cannot have the row acme.latest" in done.stdout


@pytest.mark.sandbox
def test_a_requested_row_that_a_target_cannot_have_is_named(capdrill, tmp_path):
    rows = "--row=resume.latest,provider_error,restore.mode"
    done = capdrill("run", "fake:no-modes", rows, "--out", tmp_path)
    assert "restore.mode does not apply" in done.stderr
    assert values(tmp_path) == {"provider_error": "reported"}
    assert "resume.latest" in done.stderr
    assert "resume.latest" in (tmp_path / "matrix.json").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def test_it(): ...", "no drills"),
        ("import nowhere", r"test_own.py:3: .*ModuleNotFoundError"),
        ("def test_it(:", r"test_own.py:3: .*SyntaxError"),
        ("pytest.skip('no', allow_module_level=True)", "cannot be loaded"),
        ("def test_it(rig): ...", "takes the rig, and has no @observes"),
        (drill("a") + drill("a").replace("test_a", "test_b"), "acme.a has a drill in"),
        (drill("a").replace("acme.a", "images"), "images is a built-in row"),
        (drill("a").replace("test_a", "check_a"), "must start with test_"),
        (drill("a").replace("def ", "async def "), "cannot be async"),
        (drill("a", more=", needs='resume'"), "members of Can"),
        ("@observes('acme.a')\ndef test_a(rig): ...", "declare it with flag"),
    ],
)
def test_drills_that_cannot_be_loaded_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_suite(str(folder_with(tmp_path, IMPORTS + text)))


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: flag("../up", "So?"), "must be like acme.last_line"),
        (lambda: flag("acme.a", " "), "needs a question"),
        (lambda: ways("acme.a", "So?"), "needs words"),
        (lambda: choice("acme.a", "So?", "a", ["b", "a"]), "given twice"),
        (lambda: choice("acme.a", "So?", "a", "unknown"), "raise Inconclusive"),
        (lambda: choice("acme.a", "So?", "a", "b", hazards=["c"]), "one of its words"),
    ],
)
def test_a_bad_row_is_refused_where_it_is_declared(declare, message):
    with pytest.raises(ValueError, match=message):
        declare()


def test_drills_behind_a_link_or_an_import_are_found(tmp_path, monkeypatch):
    for name in ("drills", "linked", "library"):
        (tmp_path / name).mkdir()
    folder_with(tmp_path / "linked", IMPORTS + drill("linked"))
    folder_with(tmp_path / "library", IMPORTS + drill("imported"), "acme_library.py")
    folder = folder_with(tmp_path / "drills", "from acme_library import test_imported")
    (folder / "more").symlink_to(tmp_path / "linked")
    (folder / "loop").symlink_to(folder)
    monkeypatch.syspath_prepend(tmp_path / "library")
    assert {"acme.linked", "acme.imported"} <= load_suite(str(folder)).rows.keys()


def test_two_helpers_of_one_name_are_refused(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        folder_with(tmp_path / name, f"import acme_helper\n{IMPORTS}{drill(name)}")
        folder_with(tmp_path / name, "", "acme_helper.py")
    with pytest.raises(InputError, match="both imported as acme_helper"):
        load_suite(str(tmp_path))
