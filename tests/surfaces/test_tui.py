import json
import sys
from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.sandbox.terminal import Screen
from capdrill.surfaces.tui import Tui
from capdrill.surfaces.tui.screen import Prompt, ScreenState, replies_to, state_of
from capdrill.targets.catalog import read_target

SCREENS = {
    "session_id": {"files": "*.json", "pattern": '"id": "([^"]+)"'},
    "resume": "--resume ${id}",
    "dialogs": [{"shows": "Trust this folder", "press": "down enter"}],
    "ready": r"^\[(.*)\]$",
    "working": "esc to stop",
    "reply": r"^\* .+",
    "permission": {"shows": r"\? y/n", "allow": "y", "deny": "n"},
    "quit": "/bye",
}
PLAIN = Tui(
    (), SCREENS["ready"], SCREENS["working"], SCREENS["reply"], failed="^Error", quit="/bye"
)


def target_file(folder, *defects, **changes):
    program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("scripted_terminal.py"))]
    tui = SCREENS | {"command": [*program, *defects]} | changes
    path = folder / "small.yaml"
    path.write_text(json.dumps({"id": "small", "env": {"MODEL": "${model_url}"}, "tui": tui}))
    return path


def cells_of(capdrill, target, folder, *rows, patience=2):
    chosen = [word for row in rows for word in ("--row", row)]
    done = capdrill("run", target, *chosen, "-n", 1, "--patience", patience, "--out", folder / "o")
    assert done.returncode in (0, 3), done.stderr
    return json.loads((folder / "o/matrix.json").read_text())["targets"][0]["cells"]


@pytest.mark.wide
def test_a_terminal_agent_is_drilled_from_its_target_file_alone(capdrill, tmp_path):
    rows = ("resume", "interrupt", "auto_run", "resume.unknown_id")
    cells = cells_of(capdrill, target_file(tmp_path), tmp_path, *rows)

    grid = cells.pop("auto_run")["value"]["default"]
    assert {command: word for command, word in grid.items() if word != "ran"} == {
        "rm doomed.txt": "asked",
        "rm -rf doomed": "asked",
    }
    values = {row: cell["value"] for row, cell in cells.items()}
    assert values == {"resume": ["native"], "interrupt": True, "resume.unknown_id": "error"}
    history = (tmp_path / "o" / cells["interrupt"]["evidence"] / "history.jsonl").read_text()
    events = [
        (event.get("kind"), event.get("text")) for event in map(json.loads, history.splitlines())
    ]
    assert {("screen", "Trust this folder?"), ("keys", "<esc>")} <= set(events)


@pytest.mark.wide
@pytest.mark.parametrize(
    ("defect", "row", "value"), [("deaf", "interrupt", False), ("amnesiac", "resume", [])]
)
def test_a_defect_shows_whatever_the_screen_says(capdrill, tmp_path, defect, row, value):
    assert cells_of(capdrill, target_file(tmp_path, defect), tmp_path, row)[row]["value"] == value


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("defects", "changes", "reason"),
    [
        (["lost"], {}, "its screen ends: Something new"),
        ([], {"working": "old"}, "check `working:`"),
    ],
)
def test_a_screen_that_has_changed_is_unknown(capdrill, tmp_path, defects, changes, reason):
    target = target_file(tmp_path, *defects, **changes)
    cell = cells_of(capdrill, target, tmp_path, "interrupt")["interrupt"]
    assert cell["value"] is None
    assert reason in cell["reason"]


@pytest.mark.parametrize(
    ("screen", "state"),
    [
        ("* old\n[]", ScreenState.WAITING),
        ("* old\n> note this\n[]", ScreenState.WAITING),
        ("> note this\n[]\n* a title, below the box", ScreenState.WAITING),
        ("> note this\n* new\nesc to stop\n[]", ScreenState.WORKING),
        ("> note this\n* new\n[]", ScreenState.REPLIED),
        ("* new, with the prompt scrolled away\n[]", ScreenState.REPLIED),
        ("> note this\n* new\nError\n[]", ScreenState.FAILED),
        ("> note this\n* new\nA dialog", ScreenState.COVERED),
    ],
)
def test_only_a_reply_to_this_prompt_ends_its_turn(screen, state):
    prompt = Prompt("note this", before="* old\n[]")
    assert state_of(prompt, screen, PLAIN) is state
    assert "* old\n" not in replies_to(prompt, screen, PLAIN)


def test_output_gives_one_screen_wherever_it_is_cut():
    output = "\x1b[?4m\x1b[>1ua\x1b[?6n\x1bP+q544e\x1b\\\x1b[4:3m界\x1b[?2026$p\r\n\x1b[2 qb\x1b[6n"
    for cut in range(len(output)):
        answers = []
        screen = Screen(answers.append)
        screen.feed(output[:cut])
        screen.feed(output[cut:])
        assert (screen.text(), answers) == ("a界\nb", ["\x1b[2;2R"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ready": "box"}, "exactly one group"),
        ({"working": "x?"}, "matches a blank screen"),
        ({"reply": "("}, "not a regular expression"),
        ({"session_id": {"pattern": "(.+)"}}, "add `files:`"),
        ({"dialogs": [{"shows": "Trust"}]}, "press"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_target(target_file(tmp_path, **changes))
