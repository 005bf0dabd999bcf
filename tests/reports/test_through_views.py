"""A result through a gateway beside the direct one, in each command that shows results."""

import json
import shlex
from xml.etree import ElementTree

import pytest
from report_samples import HOSTILE, request, write_evidence
from samples import saved, target

from capdrill.core.history import Event, Kind, nonce
from capdrill.core.observation import Observation, Proof
from capdrill.matrix.evidence import HISTORY, OBSERVATIONS, Evidence
from capdrill.matrix.proof import copy_proof
from capdrill.reports.parting import partings, telling
from capdrill.truth.records import Cell

DIRECT = {"interrupt": True, "interrupt.tool": "stopped", "usage": "none", "grant.once": "asked"}
THROUGH = {"interrupt.tool": "survives", "usage": "turn"}


def sent(message):
    return Kind.TO_AGENT, {"process": "agent", "message": message}


def heard(message):
    return Kind.FROM_AGENT, {"process": "agent", "message": message}


def traced(way, message):
    return Kind.TRACE, {"process": "behind-1", "way": way, "message": message}


def prompt(word, number, *kinds):
    blocks = [{"type": "text", "text": word}, *({"type": kind} for kind in kinds)]
    params = {"sessionId": f"s{number}", "prompt": blocks}
    return {"id": number, "method": "session/prompt", "params": params}


def turn(*passed_on, is_through=True):
    """A prompt with a picture. The gateway passes on these blocks beside its text."""
    word = nonce("ask")
    own = traced("to_agent", {"id": 7, "method": "session/new"})
    gateway = [own, traced("to_agent", prompt(word, 8, *passed_on))] if is_through else []
    answer = heard({"id": 2, "result": {"stopReason": "end_turn"}})
    return [sent(prompt(word, 2, "image")), *gateway, request(1, word), answer]


def said(direct, through):
    runs = ([Event(n, n, *each) for n, each in enumerate(run)] for run in (direct, through))
    return [parting.says for parting in partings(*runs) if parting.says]


def told(direct, through):
    runs = ([Event(n, n, *each) for n, each in enumerate(run)] for run in (direct, through))
    return [parting.says for parting in telling(partings(*runs), None, None).values()]


@pytest.fixture
def out(tmp_path):
    for name, value, events in (("a", True, turn(is_through=False)), ("b", False, turn())):
        seen = Observation("images", value, proofs=(Proof(f"Seen: {value}", len(events) - 2),))
        write_evidence(tmp_path / name, Evidence("images", "A picture.", (seen,)), *events)
    through = target(
        cells=THROUGH | {"images": Cell(False, evidence="b")},
        through="gate",
        not_offered={"interrupt": "it has no cancel"},
        not_applicable={"grant.once": HOSTILE},
    )
    direct = target(cells=DIRECT | {"images": Cell(True, evidence="a")})
    saved(tmp_path, direct, through, target(cells={"images": False}, through="other"))
    return tmp_path


def test_diff_leads_with_the_losses_in_the_words_of_their_rows(capdrill, out):
    done = capdrill("diff", out, "--through", "gate")
    assert done.returncode == 1
    assert done.stdout.splitlines()[0].endswith("2 lost, 1 repaired, 1 changed, 1 not offered.")
    assert done.stdout.index("A cancelled command goes on running.") < done.stdout.index("repairs")


def test_rows_that_one_cause_takes_away_are_told_together(capdrill, tmp_path):
    kept = {"restore.model": "kept", "restore.mode": "kept"}
    through = target(cells={}, through="gate", not_applicable=dict.fromkeys(kept, "no resume"))
    saved(tmp_path, target(cells=kept), through)
    said = capdrill("diff", tmp_path, "--through", "gate").stdout
    assert "2 changed" in said
    assert "restore.model, restore.mode\n" in said
    assert said.count("no resume") == 1


def test_diff_as_json(capdrill, out):
    cells = json.loads(capdrill("diff", out, "--through", "gate", "--json").stdout)["cells"]
    (images,) = (cell for cell in cells if cell["row"] == "images")
    assert images.pop("reason")
    expected = {"agent": "alpha", "row": "images", "direct": True, "through": False}
    assert images == expected | {"verdict": "lost"}


@pytest.mark.parametrize(("value", "status"), [(True, 0), (None, 3), (False, 1)])
def test_the_status_of_diff(capdrill, tmp_path, value, status):
    saved(tmp_path, target(cells={"images": True}), target(cells={"images": value}, through="gate"))
    assert capdrill("diff", tmp_path, "--through", "gate").returncode == status


@pytest.mark.parametrize(
    ("words", "cause"), [((), "two matrices"), (("--through", "gat"), "It has: gate@1.0.0")]
)
def test_diff_refuses_what_it_cannot_compare(capdrill, out, words, cause):
    done = capdrill("diff", out, *words)
    assert done.returncode == 2
    assert cause in done.stderr


def test_two_matrices_drift_only_in_the_results_that_are_asked_about(capdrill, tmp_path):
    for name, release, value in (("old", "1.0.0", True), ("new", "2.0.0", False)):
        through = target(cells={"images": value}, through=f"gate@{release}")
        saved(tmp_path / name, target(cells={"images": True}), through)
    assert capdrill("diff", tmp_path / "old", tmp_path / "new").returncode == 0
    done = capdrill("diff", tmp_path / "old", tmp_path / "new", "--through", "gate@2.0.0")
    assert done.returncode == 1
    assert "gate@1.0.0 -> gate@2.0.0" in done.stdout


def test_show_marks_a_loss_and_calls_it_no_disagreement(capdrill, tmp_path):
    same = [target(cells={"images": True}, surface=surface) for surface in ("acp", "cli")]
    saved(tmp_path, *same, target(version="2.0.0", cells={"images": False}, through="gate"))
    assert "disagree" not in capdrill("show", tmp_path).stdout
    saved(tmp_path, *same, target(cells={"images": False}, through="gate"))
    assert "no\n[lost]" in capdrill("show", tmp_path).stdout


def test_show_has_one_gateway_or_none(capdrill, out):
    table = capdrill("show", out, "--through", "gate").stdout
    assert "alpha@1.0.0\n" in table
    assert "other" not in table
    assert "--through" not in capdrill("show", out, "alpha").stdout
    one = capdrill("show", out, "alpha", "--through", "gate").stdout
    assert "directly: stopped" in one
    assert "interrupt: it has no cancel" in one


@pytest.mark.parametrize("is_cut", [False, True])
def test_the_command_that_diff_offers_shows_where_the_runs_part(capdrill, out, is_cut):
    if is_cut:
        copy_proof(out / "b", out / "b")
        for name in (HISTORY, OBSERVATIONS):
            (out / "b" / name).unlink()
    offered = capdrill("diff", out, "--through", "gate").stdout.partition("explain   capdrill ")[2]
    told = capdrill(*shlex.split(offered.splitlines()[0])).stdout
    assert "The agent's session/prompt has type=image only directly." in told
    assert "Seen: True" in told


def test_of_a_grid_only_the_commands_that_fared_otherwise_are_shown(capdrill, tmp_path):
    cells = []
    for mode, outcome in (("ask", "asked"), ("default", "ran")):
        grid = {mode: {"ls": "ran", "rm a": outcome}}
        proofs = tuple(Proof(f"`{it}` {got}", part=(mode, it)) for it, got in grid[mode].items())
        seen = Observation("auto_run", grid, proofs=proofs)
        write_evidence(tmp_path / mode, Evidence("auto-run", "Each command.", (seen,)))
        cells.append({"auto_run": Cell(grid, evidence=mode)})
    saved(tmp_path, target(cells=cells[0]), target(cells=cells[1], through="gate"))
    told = capdrill("explain", tmp_path, "alpha", "auto_run", "--through", "gate").stdout
    (line,) = (line for line in told.splitlines() if "its proof" in line)
    assert " ".join(line.split()) == "its proof `rm a` asked `rm a` ran"


def test_explain_without_evidence_still_gives_the_verdict(capdrill, out):
    done = capdrill("explain", out, "alpha", "usage", "--through", "gate", "--json")
    comparison = json.loads(done.stdout)["comparison"]
    assert comparison["verdict"] == "repaired"
    assert comparison["points"] == []


def test_ids_nonces_and_calls_of_the_gateway_are_no_parting():
    assert said(turn(is_through=False), turn("image")) == []


def test_a_call_is_said_to_be_held_back_only_if_there_is_a_trace():
    cancel = sent({"method": "session/cancel"})
    direct = [*turn(is_through=False), cancel]
    assert "The trace has no session/cancel" in said(direct, [*turn("image"), cancel])[0]
    assert said(direct, direct) == []


def test_a_second_agent_that_is_started_directly_is_no_parting():
    ends = Kind.EXIT, {"process": "agent", "status": 0}
    other = Kind.TO_AGENT, {"process": "other", "message": prompt(nonce("ask"), 3)}
    rest = [ends, other, (Kind.START, {"process": "agent"})]
    assert said([*turn(is_through=False), *rest], [*turn("image"), *rest]) == []


def test_a_request_for_a_title_is_not_taken_for_that_of_the_turn():
    word, reply = nonce("ask"), nonce("reply")
    kind, data = request(1, word)
    title = kind, data | {"model": "a small one"}
    own = [request(2, word), (Kind.MODEL_REPLY, {"request": 2, "text": reply}), heard([reply])]
    assert said([sent(prompt(word, 2)), *own, title], [sent(prompt(word, 2)), title, *own]) == []


def test_a_question_that_the_client_never_got_is_a_parting():
    question = {"id": 9, "method": "session/request_permission"}
    direct = [*turn(is_through=False), heard(question)]
    (says,) = said(direct, [*turn("image"), traced("from_agent", question)])
    assert says == "What the client was asked has session/request_permission only directly."


def with_an_option(*later):
    """The gateway opens the session with a field of its own."""
    new = {"id": 1, "method": "session/new", "params": {"cwd": "/work"}}
    passed = new | {"params": {"cwd": "/work", "_meta": {"sources": ["project"]}}}
    direct = [sent(new), *turn(is_through=False)]
    return direct, [sent(new), traced("to_agent", passed), *turn(*later)]


def test_a_field_that_the_gateway_adds_is_told_if_nothing_else_differs():
    assert told(*with_an_option("image")) == [
        "The agent's session/new has _meta.sources only through the gateway."
    ]


def test_a_field_that_the_gateway_adds_does_not_hide_a_dropped_picture():
    assert told(*with_an_option()) == ["The agent's session/prompt has type=image only directly."]


def test_output_that_the_gateway_keeps_from_the_client_is_named_by_its_field():
    params = {"update": {"_meta": {"output": nonce("canary")}}}
    update = traced("from_agent", {"method": "session/update", "params": params})
    assert told(turn(is_through=False), [*turn("image"), update]) == [
        "What the agent sent in update._meta.output did not reach the client."
    ]


def test_a_loss_is_a_failed_case(capdrill, out):
    root = ElementTree.fromstring(capdrill("report", out, "--format", "junit").stdout)
    failed = {(it.get("classname"), it.get("name")) for it in root.findall(".//failure/..")}
    assert failed == {
        ("alpha --through gate", "images"),
        ("alpha --through gate", "interrupt.tool"),
        ("alpha --through other", "images"),
    }


@pytest.mark.parametrize("layout", ["html", "markdown"])
def test_a_report_lists_the_pair(capdrill, out, layout):
    report = capdrill("report", out, "--format", layout).stdout
    assert "Less safe. A cancelled command goes on running." in report
    assert "not offered" in report
    assert "\x1b" not in report
    assert "surfaces disagree" not in report


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--resume", "1", "--verbose"], []),
        (
            ["--continue"],
            [
                "The agent's command line has --resume only directly, "
                "and --continue only through the gateway."
            ],
        ),
    ],
)
def test_a_flag_that_a_cli_did_not_get_is_a_parting(flags, says):
    word = nonce("ask")
    direct = [
        (Kind.TURN, {"process": "agent", "prompt": word}),
        (Kind.START, {"process": "agent", "argv": ["cli", "--resume", "1", word]}),
    ]
    through = [
        sent(prompt(word, 2)),
        (Kind.TRACE, {"process": "behind-1", "way": "start", "argv": ["cli", "--version"]}),
        (Kind.TRACE, {"process": "behind-2", "way": "start", "argv": ["cli", *flags, word]}),
    ]
    assert said(direct, through) == says
