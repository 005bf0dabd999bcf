import json
import shlex
import shutil
from dataclasses import replace

import pytest
from report_samples import (
    ASK,
    HOSTILE,
    REPLY,
    plain,
    request,
    saved_hostile_run,
    saved_run,
    targets,
)
from samples import saved, target

from capdrill.core.history import Event, Kind
from capdrill.core.untrusted import printable
from capdrill.reports.events import CHATTY_LENGTH, describe_event, moment_of, timeline
from capdrill.reports.explain import explained_cells, explanation_lines
from capdrill.truth.records import Cell


def explained(folder, row, result=None):
    explained = next(
        each for each in explained_cells(result or targets()[0], folder) if each.row == row
    )
    return plain(explanation_lines(explained)).replace(str(folder.resolve()), "OUT")


@pytest.mark.parametrize("row", ["resume", "auto_run", "compaction"])
def test_a_story(tmp_path, row, snapshot):
    saved_run(tmp_path)
    assert explained(tmp_path, row) == snapshot


def test_json(capdrill, tmp_path):
    story = json.loads(capdrill("explain", saved_run(tmp_path), "alpha", "Resume", "--json").stdout)
    assert story["value"] == ["load", "native"]
    assert story["proofs"][0]["event"]["excerpts"][1] == {
        "path": "messages[1].content",
        "text": REPLY,
    }
    assert shlex.split(story["command"])[-3:] == ["my agents/b.yaml", "--row", "resume"]


def test_without_evidence_the_label_repeats_it(tmp_path):
    text = explained(tmp_path, "resume")
    assert "The evidence (evidence/swap) is not beside the matrix." in text
    assert text.endswith("capdrill run alpha@1.0.0 --row resume")


def test_a_history_that_was_cut_short_gives_what_it_has(tmp_path):
    saved_run(tmp_path)
    with (tmp_path / "evidence/swap/history.jsonl").open("a") as history:
        history.write('{"seq": 9, "t"')
    text = explained(tmp_path, "resume")
    assert "model request 2" in text
    assert "evidence/swap/history.jsonl: not readable" in text


@pytest.mark.parametrize(
    "damage", [{"story": 7}, {"repeat": [None]}, {"observations": [[]]}, {"format_version": 99}]
)
def test_malformed_evidence_is_named(tmp_path, damage):
    saved_run(tmp_path)
    path = tmp_path / "evidence/swap/observations.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    assert "observations.json: not readable" in explained(tmp_path, "resume")


def test_evidence_of_another_value_is_flagged(tmp_path):
    saved_run(tmp_path)
    other = replace(targets()[0], cells={"resume": Cell([], evidence="evidence/swap")})
    assert "another value" in explained(tmp_path, "resume", other)
    assert "another value" not in explained(tmp_path, "resume")


def test_evidence_outside_the_folder_is_not_read(tmp_path):
    saved_run(tmp_path / "other")
    shutil.copytree(tmp_path / "other", tmp_path / "mine")
    result = target(cells={"resume": Cell([], evidence="../other/evidence/swap")})
    assert "Proof" not in explained(tmp_path / "mine", "resume", result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["alpha", "resum"], "Did you mean 'resume'?"),
        (["gamma", "resume"], "no target 'gamma'"),
        (["beta", "steering"], "does not apply to beta/cli@2.1.0: it reads one prompt"),
        (["beta", "images"], "capdrill run beta/cli@2.1.0 --row images"),
        (["beta", "resume", "--platform", "linux"], "no platform 'linux'"),
    ],
)
def test_bad_input(capdrill, tmp_path, arguments, message):
    done = capdrill("explain", saved(tmp_path, *targets()), *arguments)
    assert done.returncode == 2
    assert done.stdout == ""
    assert message in done.stderr


def test_an_agent_cannot_drive_the_terminal(capdrill, tmp_path):
    done = capdrill("explain", saved_hostile_run(tmp_path), "evil", "initial_mode")
    assert "stderr of process" in done.stdout
    assert printable(done.stdout) == done.stdout


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("junk", [None, 7, [HOSTILE], {"method": [], "messages": [None]}])
def test_an_event_of_any_shape_has_a_title(kind, junk):
    data = dict.fromkeys(("text", "argv", "message", "body", "path", "prompt"), junk)
    event = Event(0, 0, kind, data)
    title = moment_of(event).title
    assert title
    assert printable(title) == title
    assert describe_event(event).exact()


def test_a_request_is_quoted_around_its_nonces():
    moment = moment_of(Event(0, 0, *request(1, f"{'x' * 9999} {ASK} {'y' * 9999}", ASK)))
    assert [each.path for each in moment.excerpts] == ["messages[0].content", "messages[1].content"]
    assert all(ASK in each.text and len(each.text) < 200 for each in moment.excerpts)


def test_a_long_timeline_keeps_what_is_cited_and_counts_the_rest():
    moments = [moment_of(Event(n, 0, Kind.STDERR, {"text": "noise"})) for n in range(500)]
    entries = timeline(moments, cited={400})
    counts = [each for each in entries if isinstance(each, int)]
    assert sum(counts) == 500 - CHATTY_LENGTH
    assert all(moments[n] in entries for n in (399, 400, 401, 499))


def test_chatter_does_not_crowd_out_the_story():
    kinds = [Kind.MODEL_REPLY if n % 10 == 0 else Kind.STDERR for n in range(500)]
    moments = [moment_of(Event(n, 0, kind, {})) for n, kind in enumerate(kinds)]
    assert timeline(moments, cited={490})[::2] == moments[::10]


def test_the_nonce_that_a_proof_quotes_is_never_left_out():
    words = [f"reply-{n:010}" for n in range(20)]
    moment = moment_of(Event(0, 0, *request(1, *words)), quoted=[words[9]])
    shown = [*words[:2], words[9], "and 15 more with a nonce", *words[-2:]]
    assert [each.text for each in moment.excerpts] == shown


def test_an_unknown_cell_shows_how_its_drill_ended(tmp_path):
    saved_run(tmp_path)
    result = target(cells={"vendor_id": Cell(None, "it hung", evidence="evidence/swap")})
    assert "process 1 exits with status -9" in explained(tmp_path, "vendor_id", result)
