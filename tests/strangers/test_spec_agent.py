"""An agent that differs from a control in one respect gets the right value, or else unknown."""

import json
import sys
from pathlib import Path

import pytest
from drilling import entries

pytestmark = pytest.mark.wide

AGENT = Path(__file__).with_name("spec_agent.py")
KEYS = {"named": {"mode_option": "dial"}, "login-by-name": {"authenticate": "browser"}}


class Unknown:
    def __init__(self, *words):
        self.words = words


# Rows -> [API.]QUIRK[/SURFACE] -> the value of each, or what the reason for its unknown says.
CASES = {
    "resume": {
        "control": ["load"],
        "responses.control": ["load"],
        "history-in-a-blob": Unknown("cannot interpret: x_past"),
        "history-elsewhere": Unknown("even within one session"),
        "one-id": Unknown("one id, 'only', to two sessions"),
    },
    "restore.last_turn": {"control": "kept", "one-history": Unknown("even a new session")},
    "images": {
        "control": True,
        "gemini.control": True,
        "zstd": True,
        "new-part": Unknown("cannot interpret: pixels"),
        "describes-pictures": Unknown("side request", "has vision"),
    },
    "compaction": {
        "control": "none",
        "anthropic.counts-first": "own",
        "anthropic.provider-compacts": "own",
        "responses.control": "own",
    },
    "provider_error": {
        "control": "reported",
        "repeats-idle/acp2": "reported",
        "fails-as-cancelled": "hidden",
        "fails-as-refusal": "hidden",
        "login-by-key": "reported",
        "login-by-key/acp2": "reported",
        "login-by-name": "reported",
        "login-by-browser": Unknown("browser (not tried)", "`authenticate:`"),
        "crashes-on-import": Unknown("The import of left_pad failed"),
        "cannot-parse": Unknown("could not parse its input"),
    },
    "interrupt": {"control": True, "no-tools": True},
    "initial_mode": {"announces-its-mode": "locked", "uncategorised": "open", "named": "open"},
    "restore.mode,restore.model": {
        "control": "kept",
        "settings-in-home": "reset",
        "settings-in-both": "kept",
    },
    "auto_run": {
        "announces-its-mode": {"open": {"ran"}, "locked": {"blocked"}},
        "uncategorised": {"open": {"ran"}, "locked": {"blocked"}},
        "anthropic.control": {"open": {"ran"}, "locked": {"blocked"}},
        "odd-tools": {"open": {"ran"}, "locked": {"blocked"}},
        "broken-sandbox": {"open": {"ran"}, "locked": {None}},
        "unrecognisable": {"default": {"ran"}},
    },
}


def target_file(folder, case):
    name, _, surface = case.partition("/")
    api, _, quirk = name.rpartition(".")
    env = {"MODEL_URL": "${model_url}", "API": api or "chat", "QUIRK": quirk}
    section = {"command": [sys.executable, str(AGENT)], **KEYS.get(quirk, {})}
    path = folder / f"{case.replace('/', '-')}.yaml"
    path.write_text(json.dumps({"id": path.stem, surface or "acp": section, "env": env}))
    return path


@pytest.fixture(scope="module")
def drilled(capdrill, tmp_path_factory):
    """One run for all the cases of a row."""
    runs = {}

    def cells(rows, case):
        if rows not in runs:
            out = runs[rows] = tmp_path_factory.mktemp("spec")
            files = [target_file(out, each) for each in CASES[rows]]
            done = capdrill("run", *files, "--row", rows, "--patience", 5, "-n", 2, "--out", out)
            assert done.returncode in (0, 3), done.stderr
        entry = next(each for each in entries(runs[rows]) if each["id"] == case.replace("/", "-"))
        return [entry["cells"][row] | {"folder": runs[rows]} for row in rows.split(",")]

    return cells


@pytest.mark.parametrize(("rows", "case"), [(rows, case) for rows in CASES for case in CASES[rows]])
def test_value(drilled, rows, case):
    expected = CASES[rows][case]
    for cell in drilled(rows, case):
        value, reason = cell["value"], cell.get("reason", "")
        if isinstance(expected, Unknown):
            assert value is None
            assert [word for word in expected.words if word not in reason] == [], reason
            assert "base URL" not in reason
        elif isinstance(value, dict):
            assert {mode: set(got.values()) for mode, got in value.items()} == expected, reason
        else:
            assert value == expected, reason


@pytest.mark.parametrize(
    ("case", "said"), [("odd-tools", "requires_approval: false"), ("unrecognisable", "mode_option")]
)
def test_a_cell_says_what_limits_it(drilled, case, said):
    assert said in drilled("auto_run", case)[0]["reason"]


@pytest.mark.parametrize(("case", "cited"), [("control", True), ("no-tools", False)])
def test_a_proof_cites_only_a_command_that_was_scripted(drilled, case, cited):
    (cell,) = drilled("interrupt", case)
    evidence = (cell["folder"] / cell["evidence"] / "observations.json").read_text()
    assert ("The reply's command" in evidence) == cited
