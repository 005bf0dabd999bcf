import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from report_samples import ASK, DAY, HOSTILE, REPLY, request, write_evidence
from samples import saved, target

from capdrill.cli import explain
from capdrill.cli.layout import Layout
from capdrill.core.errors import InputError
from capdrill.core.history import Kind
from capdrill.core.observation import Observation, Proof
from capdrill.core.untrusted import printable
from capdrill.matrix import store
from capdrill.matrix.evidence import Evidence
from capdrill.matrix.merge import merge_folders
from capdrill.truth.records import Cell, JudgedClaim, Verdict

PLACE = "evidence/codex/drill"
CONFIGURATION = {
    "env": {"ACME_KEY": "hunter2xyz", "URL": "${model_url}/v1"},
    "files": {".acme/config.json": {"model": "${model}"}},
    "vars": {"model": "m-1"},
    "overlay": {"workspace": {"hooks.txt": "${hook.stop}"}},
}


def call(direction, **message):
    return direction, {"process": "agent-1", "message": message}


STORY = (
    (Kind.START, {"process": "agent-1", "argv": ["acme", "--title", "a b"], "cwd": "/drill/work"}),
    call(Kind.TO_AGENT, id=1, method="session/prompt", params={"text": ASK}),
    (Kind.MODEL_REPLY, {"request": 1, "status": 200, "text": "A title, reply-0000000000"}),
    (Kind.MODEL_REPLY, {"request": 2, "text": REPLY, "call": {"arguments": {"cmd": "touch a"}}}),
    call(Kind.FROM_AGENT, id=0, method="session/request_permission"),
    call(Kind.TO_AGENT, id=0, result="deny"),
    call(Kind.FROM_AGENT, id=1, result={"stopReason": "end_turn"}),
    (Kind.STEP, {"text": "A new process"}),
    (Kind.SIGNAL, {"process": "agent-1", "signal": "SIGKILL"}),
    request(3, ASK, REPLY),
    (Kind.FILE, {"path": "a", "text": ""}),
    (Kind.HANGUP, {"process": "agent-2"}),
)
PROOFS = (
    Proof("It was asked at first", 4),
    Proof("Sent", 9),
    Proof("`touch a` ran", 10, "a exists"),
)


@pytest.fixture
def report(tmp_path, capsys):
    def of(
        row, cell, story=STORY, proofs=PROOFS, configuration=CONFIGURATION, small=False, **facts
    ):
        cell = replace(cell if isinstance(cell, Cell) else Cell(cell), evidence=PLACE)
        seen = Observation(row, cell.value, proofs=proofs)
        evidence = Evidence("drill", proofs[0].says, (seen,), ("codex@1.0.0",), {}, configuration)
        folder = tmp_path / str(small)
        write_evidence(folder / PLACE, evidence, *story)
        saved(folder, target("codex", cells={row: cell}, observed_on=DAY, **facts))
        if small:
            merge_folders([folder], folder, proofs=True)
        explain.command(folder, "codex", row, format=Layout.MARKDOWN)
        return capsys.readouterr().out

    return of


def test_a_report_is_the_same_from_both_forms_of_evidence(report, snapshot):
    facts = {"engine": "core 2.0", "root": False, "as_of": "2026-11-01"}
    text = report("restore.mode", "reset", **facts)
    assert text == snapshot
    assert text == report("restore.mode", "reset", small=True, **facts)
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("row", "value"),
    [
        ("restore.mode", "kept"),
        ("leaves_processes", False),
        ("initial_mode", "reset"),
        ("grant.always", "saved"),
        ("resume", ["load"]),
        ("resume.state_in", []),
        ("auto_run", {"yolo": {"rm a": "ran"}}),
    ],
)
def test_no_bug_is_made_up(report, row, value):
    text = report(row, value)
    assert "This is no bug report" in text
    assert "Expected" not in text


def test_an_unknown_says_why_and_breaks_no_claim(report):
    text = report("images", Cell(None, "the agent wants a login"))
    assert "could not tell.** The reason: the agent wants a login" in text
    assert "Expected" not in text


@pytest.mark.parametrize(
    ("row", "cell", "expected"),
    [
        ("leaves_processes", True, "No."),
        ("resume", Cell([], untried=("native",)), "At least one of these works: load, resume."),
        (
            "mcp",
            Cell(["http"], claims=(JudgedClaim("initialize", ["stdio"], Verdict.OVERCLAIMED),)),
            "What the agent's own answer to `initialize` promises: stdio.",
        ),
    ],
)
def test_what_was_expected(report, row, cell, expected):
    assert f"## Expected\n\n- {expected}\n" in report(row, cell)


def test_a_huge_grid_fits_an_issue_and_shows_the_command_that_broke_a_claim(report):
    commands = [f"touch {'x' * 60}{n}" for n in range(300)]
    story = [STORY[0]]
    for command in commands:
        story.append((Kind.MODEL_REPLY, {"call": {"arguments": {"cmd": command}}}))
        story.append((Kind.FILE, {"path": command[6:], "text": "y" * 300}))
    proofs = tuple(Proof(f"`{c}` ran", 2 * n + 2, part=("m", c)) for n, c in enumerate(commands))
    claim = JudgedClaim("t.yaml:1", ["touch *"], Verdict.OVERCLAIMED, f"`{commands[250]}` ran")
    text = report(
        "auto_run", Cell({"m": dict.fromkeys(commands, "ran")}, claims=(claim,)), story, proofs
    )
    assert len(text) < 60_000
    assert json.dumps({"cmd": commands[250]}, separators=(",", ":")) in text
    assert "messages left out]" in text
    assert "more left out for length" in text
    assert f"`{commands[250]}` ran (step 1)" in text


@pytest.mark.parametrize("times", [1, 60])
def test_hostile_text_stays_text(report, times):
    evil = f"{HOSTILE}\n````\n~~~\r` @all ` `<b>` www.x.test #12\n" * times
    fields = ("process", "text", "argv", "message", "body", "path", "prompt", "signal", "ending")
    story = [(kind, dict.fromkeys(fields, evil)) for kind in Kind]
    proofs = tuple(Proof(evil, n, evil) for n in range(len(story)))
    configuration = {"env": {evil: evil}, "files": {evil: evil}, "args": [evil], "setup": [7]}
    cell = Cell(evil, evil, (JudgedClaim(evil, evil, Verdict.OVERCLAIMED, evil),) * 9)
    text = report("initial_mode", cell, story, proofs, configuration, engine=evil)

    assert len(text) < 60_000
    assert printable(text) == text
    blocks = MarkdownIt("commonmark").parse(text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    assert not {each.type for each in tokens} & {"html_block", "html_inline", "link_open", "image"}
    prose = " ".join(each.content for each in tokens if each.type == "text")
    assert not any(word in prose for word in ("@someone", "@all", "www.", "#12"))
    assert sum(each.type == "heading_open" for each in blocks) == 7


def test_a_store_answers_with_the_newest_version_that_has_the_row(tmp_path, capsys):
    store.create(tmp_path)
    drilled = {"1.9.0": {"images": False}, "1.10.0": {"images": True}, "2.0.0": {"interrupt": True}}
    for version, cells in drilled.items():
        run = target("alpha", version, cells)
        store.write_run(tmp_path, store.run_name(run, "x"), run)

    def answer(name):
        explain.command(tmp_path, name, "images", as_json=True)
        story = json.loads(capsys.readouterr().out)
        return story["target"], story["value"]

    assert answer("alpha") == ("alpha@1.10.0", True)
    assert answer("alpha@1.9.0") == ("alpha@1.9.0", False)
    with pytest.raises(InputError, match="has no images cell"):
        answer("alpha@2.0.0")
