import errno
import json
import lzma
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import ASK, REPLY, request, saved_run, write_evidence

from capdrill.core.errors import InputError
from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.observation import Observation, Proof
from capdrill.matrix import evidence as evidence_module
from capdrill.matrix.evidence import (
    HISTORY,
    PROOF,
    Evidence,
    events_in,
    evidence_folder,
    history_text,
    read_evidence,
    read_history,
)
from capdrill.matrix.file import open_results
from capdrill.matrix.merge import merge_folders
from capdrill.matrix.proof import copy_proof, fitted, flatten, small_request, write_proof
from capdrill.matrix.selection import find_result
from capdrill.reports.explain import explained_cells, read_drilled
from capdrill.runner.job import Task
from capdrill.runner.reuse import Earlier, evidence_digest

SAMPLE = Path(__file__).parents[1] / "formats/1/proofs"


def said(**message):
    return Kind.FROM_AGENT, {"process": "a", "message": message}


STORY = [
    (Kind.START, {"process": "a", "argv": ["alpha"]}),
    (Kind.TO_AGENT, {"process": "a", "message": {"id": 1, "method": "prompt", "params": ASK}}),
    request(1, ASK),
    (Kind.MODEL_REPLY, {"request": 1, "text": REPLY}),
    said(method="update", params="chatter"),
    said(method="update", params="cited"),
    said(method="may_i", id=0),
    request(2, "x" * 5000, f"{'y' * 5000} {REPLY} {'y' * 5000}", "the end"),
    said(id=1, result={"models": [{"name": "m" * 40}] * 60, "mode": "plan"}),
    (Kind.STDERR, {"process": "a", "text": "noise"}),
    (Kind.EXIT, {"process": "a", "status": 0}),
]
EVENTS = [Event(n, n / 2, *each) for n, each in enumerate(STORY, 1)]
SEEN = Observation("images", True, proofs=(Proof("shown", 6), Proof("sent", 8, REPLY)))
EVIDENCE = Evidence("look", "A story.", (SEEN,), ("alpha",), {"v": 1}, {"env": {"KEY": "dummy"}})


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def kept(folder, evidence=EVIDENCE, events=EVENTS):
    write_proof(evidence, events, folder)
    return {event.seq: event.data for event in read_history(folder)}


def test_the_calls_and_what_is_cited_stay_and_chatter_goes(tmp_path):
    events = kept(tmp_path)
    assert list(events) == [1, 2, 4, 6, 7, 8, 9, 11]
    assert [events[n] for n in (1, 2, 4, 6)] == [EVENTS[n - 1].data for n in (1, 2, 4, 6)]
    assert read_evidence(tmp_path) == EVIDENCE


def test_what_was_cut_is_marked(tmp_path):
    events = kept(tmp_path)
    body, result = events[8]["body"], events[9]["message"]["result"]
    assert body["system"] == body["messages"][0] == "[cut]"
    mark, near = "[cut: 4977 characters]", "y" * 23
    assert body["messages"][1]["content"] == f"{mark}{near} {REPLY} {near}{mark}"
    assert body["messages"][2]["content"] == "the end"
    assert result["models"][-1] == "[cut: 56 items]"
    assert result["mode"] == "plan"
    shown = read_drilled(tmp_path.parent, tmp_path.name).timeline()
    assert [each for each in shown if isinstance(each, int)] == [1, 1, 1]


TEXTS = st.lists(st.sampled_from([ASK, REPLY, "z" * 700, "\ud800", " "]), max_size=4).map("".join)
NESTED = st.recursive(
    TEXTS | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["input", "a", "b"]), inner),
    max_leaves=15,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(NESTED)
def test_cutting_neither_loses_nor_doubles_a_nonce(value):
    def nonces(each):
        return sorted(NONCE.findall(json.dumps(each)))

    assert nonces(fitted(value, 10)) == nonces(small_request(value)) == nonces(value)


def test_the_update_that_passes_on_a_providers_error_stays(tmp_path):
    story = [
        (Kind.MODEL_REPLY, {"status": 400, "text": "No credit."}),
        *(said(method="update", params=text) for text in ("busy", "No credit.", "idle")),
        said(id=1, result="end_turn"),
    ]
    events = [Event(n, 0, *each) for n, each in enumerate(story, 1)]
    assert list(kept(tmp_path, events=events)) == [1, 3, 5]


def test_a_drill_that_could_not_tell_keeps_its_end(tmp_path):
    assert 10 in kept(tmp_path, replace(EVIDENCE, observations=(Observation("images", None),)))


def test_the_same_drill_gives_the_same_bytes_by_every_route(tmp_path):
    write_proof(EVIDENCE, events_in(history_text(EVENTS)), tmp_path / "a")
    write_evidence(tmp_path / "full", EVIDENCE)
    (tmp_path / "full" / HISTORY).write_text(history_text(EVENTS))
    copy_proof(tmp_path / "full", tmp_path / "b")
    flatten(tmp_path / "b")
    copy_proof(tmp_path / "b", tmp_path / "c")
    assert (tmp_path / "a" / PROOF).read_bytes() == (tmp_path / "c" / PROOF).read_bytes()


@pytest.mark.parametrize(
    "configuration",
    [
        {"env": {"ACME_API_KEY": "hunter2xyz"}},
        {"env": {"GITHUB_PAT": "hunter2xyz"}},
        {"env": {"TOKEN": "${mine}"}, "vars": {"mine": "hunter2xyz"}},
        {"env": {"URL": "https://acme.test/?a=1&token=hunter2xyz&b=2"}},
        {"files": {"c.toml": 'name = "x"\nbearer_token = "hunter2xyz"\n'}},
        {"files": {"c.json": {"headers": {"Authorization": "Bearer hunter2xyz"}}}},
        {"args": ["--api-key", "hunter2xyz"]},
        {"setup": [["login", "--password=hunter2xyz"]]},
    ],
)
def test_a_users_own_key_is_nowhere(tmp_path, configuration):
    text = f"hunter2xyz\nsk-{'a' * 30}"
    events = [Event(1, 0, Kind.START, {"argv": [text]})]
    seen = replace(SEEN, proofs=(Proof("x", 1, text),))
    write_proof(
        replace(EVIDENCE, observations=(seen,), configuration=configuration), events, tmp_path
    )
    unpacked = lzma.decompress((tmp_path / PROOF).read_bytes()).decode()
    assert "hunter2" not in unpacked
    assert unpacked.count("[key]\\n[key]") == 2


def test_a_key_that_only_the_command_line_has_goes_and_a_sessions_id_stays(tmp_path):
    argv = ["alpha", "--api-key", "hunter2xyz", "--session", "0a1b2c3d" * 4]
    events = kept(tmp_path, events=[Event(1, 0, Kind.START, {"argv": argv})])
    assert events[1]["argv"] == ["alpha", "--api-key", "[key]", *argv[3:]]


def test_a_flood_keeps_what_is_cited_and_what_is_nearest_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr("capdrill.matrix.proof.MOST_BYTES", 5 * len(json.dumps({"text": "x"})))
    seen = Observation("images", True, proofs=(Proof("It saw it.", 50),))
    events = [Event(n, 0, Kind.STEP, {"text": "x"}) for n in range(100)]
    write_proof(Evidence("images", "", (seen,)), events, tmp_path)
    assert [event.seq for event in read_history(tmp_path)] == [48, 49, 50, 51, 52]


def test_a_full_disk_leaves_the_earlier_proof(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_proof(EVIDENCE, EVENTS, tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        write_proof(replace(EVIDENCE, story="Another."), EVENTS, tmp_path)
    assert names_in(tmp_path) == [PROOF]
    assert read_evidence(tmp_path) == EVIDENCE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lzma.compress(b" " * 20000, preset=0), "unpacks to more than"),
        (lzma.compress(b"{}", preset=0)[:-9], "cut short"),
        (lzma.compress(b'{"format_version": 2}', preset=0), "newer"),
        (lzma.compress(b"[]", preset=0), "not readable"),
        (b"version https://git-lfs.test/spec", "not readable"),
    ],
    ids=["bomb", "short", "newer", "shape", "text"],
)
def test_a_bad_file_is_named_and_not_copied(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(evidence_module, "PROOF_BYTES", 10000)
    (tmp_path / PROOF).write_bytes(content)
    with pytest.raises(InputError, match=f"{PROOF}: .*{message}"):
        copy_proof(tmp_path, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_nothing_outside_is_reached(tmp_path):
    write_proof(EVIDENCE, EVENTS, tmp_path / "private")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / PROOF).symlink_to(tmp_path / "private" / PROOF)
    with pytest.raises(InputError, match="link"):
        copy_proof(tmp_path / "theirs", tmp_path / "copy")
    flatten(tmp_path / "private")
    assert evidence_folder(tmp_path, "private")
    assert evidence_folder(tmp_path / "private", ".") is None


def test_reuse_does_not_take_a_proof_for_the_whole_evidence(tmp_path):
    write_evidence(tmp_path / "full", EVIDENCE)
    copy_proof(tmp_path / "full", tmp_path / "small")
    drill = {"seal": evidence_digest(EVIDENCE), "facts": {}, "observed_on": "2026-12-25"}
    earlier = Earlier(tmp_path, {name: drill | {"evidence": name} for name in ("full", "small")})
    task = Task("alpha", "look", ("images",))
    assert earlier.outcome(task, "full")
    assert earlier.outcome(task, "small") is None


def test_a_merge_publishes_proofs_beside_other_files(tmp_path):
    run, out = saved_run(tmp_path / "run"), tmp_path / "reports"
    saved_run(out)
    others = ["gateway/gateway.json", "history/evidence/a/b", "policy.yaml", "upgrade/matrix.json"]
    for name in others:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(name)
    merge_folders([run], out, proofs=True)
    merge_folders([out], tmp_path / "again")

    assert all((out / name).read_text() == name for name in others)
    assert not list(out.glob("earlier"))
    stories = [
        [(cell.row, cell.warning, [(p, m and m.title) for p, m in cell.proofs]) for cell in cells]
        for folder in (run.parent, out, tmp_path / "again")
        if (
            cells := [
                c
                for c in explained_cells(find_result(open_results(folder), "alpha"), folder)
                if c.proofs
            ]
        )
    ]
    assert stories == [stories[0]] * 3
    assert names_in(out / "evidence") == [f"auto-run.{PROOF}", f"swap.{PROOF}"]


def test_a_newer_merge_clears_the_proofs_that_it_replaces(tmp_path):
    merge_folders([SAMPLE], tmp_path, proofs=True)
    (folder,) = (tmp_path / "evidence").iterdir()
    (folder / f"stale.{PROOF}").touch()
    merge_folders([SAMPLE], tmp_path, proofs=True)
    assert names_in(folder) == [f"interrupt.{PROOF}", f"wrong-id.{PROOF}"]


def test_the_first_format_still_opens():
    cells = {each.row: each for each in explained_cells(open_results(SAMPLE).targets[0], SAMPLE)}
    ((proof, moment),) = cells["resume.unknown_id"].proofs
    assert "No conversation found" in proof.excerpt
    assert moment.kind is Kind.TURN_END
    assert cells["interrupt"].warning == ""
