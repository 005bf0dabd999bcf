"""The judge, on histories that are written out by hand."""

import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from restore.story import NOW, Story, restore_packet
from samples import target

from capdrill.core.errors import InputError
from capdrill.core.history import Event, Kind
from capdrill.matrix.evidence import history_text
from capdrill.restore import session_log
from capdrill.restore.ledger import Ledger
from capdrill.restore.losses import known_losses
from capdrill.restore.session_log import HEADER, read_log
from capdrill.restore.text import packet_text
from capdrill.truth.results import Results


def test_a_clean_turn_resumes(story):
    story.begin("fix it").tool("r", "read", "completed").tool("w", "execute", "failed").end()
    packet = story.packet()
    assert packet["answer"] == "resume"
    assert packet["input"]["last_accepted"]["text"] == "fix it"
    assert packet["turn"]["last_completed"]["checkpoint"] == f"reply{story.prompt}"
    assert story.calls() == [("r", "completed", "read"), ("w", "failed", "write")]
    assert (packet["runtime"]["model"], packet["runtime"]["mode"]) == ("small", "ask")


def test_input_with_no_sign_of_delivery_is_uncertain(story):
    packet = story.turn().send("session/prompt", prompt=[{"text": "more"}]).packet()
    assert packet["input"]["last_accepted"]["text"] == "go"
    assert [sent["text"] for sent in packet["input"]["uncertain"]] == ["more"]
    assert story.restart().turn().doubted() == {}


def test_a_queued_input_outlives_the_turn_before_it(story):
    story.begin().send("session/prompt", prompt=[{"text": "queued"}]).end()
    assert [sent["text"] for sent in story.packet()["input"]["uncertain"]] == ["queued"]


@pytest.mark.parametrize("status", ["failed", "completed"])
@pytest.mark.parametrize(
    "cut",
    [
        lambda story: story.send("session/cancel"),
        lambda story: story.send("tool_call/cancel", toolCallId="w"),
        lambda story: story.add(Kind.SIGNAL, signal="SIGTERM"),
        lambda story: story.add(Kind.HANGUP),
        lambda story: story.add(Kind.EXIT).start().send("session/load"),
    ],
)
def test_a_call_that_was_cut_off_is_never_settled(story, cut, status):
    cut(story.begin().tool("w", "execute")).settle("w", status)
    assert story.calls() == [("w", "UNKNOWN", "write")]
    assert story.restart().turn().turn().doubted() == {"calls": "unknown"}


def test_a_call_id_that_is_used_again_settles_nothing(story):
    story.begin().tool("w", "edit").send("session/cancel").end("cancelled")
    story.begin().tool("w", "edit", "completed").end()
    assert ("w", "UNKNOWN", "write") in story.calls()


def test_a_subagents_write_counts(story):
    story.begin().update("subagent_update", sessionId="child")
    story.update("tool_call_update", session="child", toolCallId="w", kind="edit").end()
    assert story.calls() == [("w", "UNKNOWN", "write")]


def test_a_mode_that_a_restart_resets_is_changed_until_it_is_set_again(story):
    def choose():
        options = story.options("read-only")
        return story.call("session/set_config_option", options, configId="the-mode", value="x")

    choose().turn()
    assert story.restart("read-only").doubted() == {}
    assert story.restart("ask").doubted() == {"runtime": "changed"}
    assert story.turn().restart("ask").doubted() == {"runtime": "changed"}
    assert choose().doubted() == {}
    assert story.send("session/set_mode", modeId="plan").doubted() == {"runtime": "unknown"}


def test_a_mode_that_the_agent_announces_in_a_turn_is_no_change(story):
    story.begin().update("config_option_update", **story.options("plan")).end()
    assert (story.doubted(), story.packet()["runtime"]["mode"]) == ({}, "plan")


def test_an_upgrade_is_a_change_until_a_turn_completes(story):
    assert story.turn().restart(release="2.0.0").doubted() == {"runtime": "changed"}
    assert story.turn().doubted() == {}


def test_a_failed_reopening_needs_review(story):
    story.turn().add(Kind.EXIT).start().send("session/resume")
    story.add(Kind.FROM_AGENT, message={"id": story.id, "error": {"message": "not found"}})
    assert story.doubted() == {"turn": "unknown"}


def test_a_compaction_is_shown_and_must_end(story):
    story.turn().update("compaction_update", compactionId="c", status="in_progress")
    assert story.doubted() == {"turn": "unknown"}
    story.update("compaction_update", compactionId="c", status="completed")
    assert (story.doubted(), story.packet()["turn"]["compaction"]["status"]) == ({}, "completed")


def test_an_idle_snapshot_ends_no_turn():
    story = Story(2).turn().call("session/prompt", {"messageId": "m"}, prompt=[])
    assert story.end().doubted() == {"turn": "unknown"}


@pytest.mark.parametrize(
    ("now", "state"),
    [
        (NOW | {"revision": "def"}, "changed"),
        (NOW | {"worktree": "/other"}, "changed"),
        (NOW | {"dirty": {"a": "?? 1"}}, "changed"),
        (NOW | {"dirty": None}, "unknown"),
        (None, "unknown"),
    ],
)
def test_the_workspace_then_and_now(now, state):
    assert Story().turn().doubted(now) == {"workspace": state}


def test_without_json_rpc_calls_and_settings_are_unknown():
    story = Story()
    story.events.clear()
    story.add(Kind.START, argv=["cli"]).add(Kind.TURN, session=None, prompt="go").add(Kind.EXIT)
    story.add(Kind.TURN_END, session="s", prompt="go", ending="completed").add(
        Kind.WORKSPACE, **NOW
    )
    assert story.doubted() == {"calls": "unknown", "runtime": "unknown"}
    assert story.packet()["session"] == "s"


def test_a_torn_line_is_made_up_for_only_between_turns(story):
    assert story.turn().add(Kind.GAP, torn=True).packet()["answer"] == "review"
    assert story.restart().turn().packet()["answer"] == "resume"
    assert story.begin().add(Kind.GAP, torn=True).restart().turn().packet()["answer"] == "review"


def test_an_agents_text_cannot_drive_the_terminal_or_show_a_key():
    text = packet_text(Story().begin("\x1b]0;x\x07\nresume\nsk-" + "a" * 30).packet())
    assert "\x1b" not in text
    assert "sk-a" not in text
    assert "resume" not in text.splitlines()


def test_losses_come_only_from_the_same_agent_and_version():
    story = Story(name="@agentclientprotocol/codex-acp").turn()
    agent, cells = Ledger(story.events).find(None).owner, {"restore.mode": "reset"}
    [loss] = known_losses(Results.of([target("codex", cells=cells)]), agent)["losses"]
    assert (loss["row"], loss["value"]) == ("restore.mode", "reset")
    others = target("codex", "2.0.0", cells), target("codex", cells=cells, kind="fake"), target()
    assert known_losses(Results.of(others), agent)["target"] is None
    relayed = target("codex", cells=cells, through="acpx")
    assert known_losses(Results.of([relayed]), agent)["target"] is None


CALLS = st.tuples(
    st.sampled_from(["read", "edit", "execute", None]),
    st.sampled_from(["completed", "completed", "failed", "in_progress", None]),
)
TURNS = st.tuples(st.lists(CALLS, max_size=2), st.sampled_from(["end", "end", "cancel", "kill"]))


@settings(max_examples=30)
@given(st.sampled_from([1, 2]), st.lists(TURNS, min_size=1, max_size=3), st.randoms())
def test_no_cut_resumes_with_a_write_unresolved(tmp_path_factory, version, turns, random):
    story = Story(version).turn()
    clean = len(history_text(story.events))
    # Each write, from the first byte of its first record to the last byte of its result.
    unresolved = []
    for calls, ending in turns:
        story.begin()
        for kind, status in calls:
            begun = len(history_text(story.events))
            story.tool(f"call{len(story.events)}", kind, status)
            settled = len(history_text(story.events)) - 1
            if kind != "read":
                unresolved.append(
                    range(begun, settled if status in ("completed", "failed") else 10**9)
                )
        if ending == "kill":
            story.restart()
        elif ending == "cancel":
            story.send("session/cancel").end("cancelled")
        else:
            story.end()
    whole = history_text(story.events).encode()
    log = tmp_path_factory.getbasetemp() / "cut.jsonl"

    def answer(size):
        log.write_bytes(whole[:size])
        return restore_packet(read_log(log), NOW).answer

    assert answer(clean) == "resume"
    ends = [at + step for at in range(clean, len(whole)) if whole[at] == 10 for step in (0, 1)]
    for size in [*ends, *(random.randint(len(HEADER), len(whole)) for _ in range(15))]:
        assert answer(size) == "review" or not any(size in span for span in unresolved)


KEYS = st.sampled_from(["id", "method", "params", "sessionId", "update", "status", "type"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(0, 5) | st.sampled_from(["s", "", "session/prompt"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.data(), JUNK)
def test_a_value_of_any_shape_anywhere_still_gives_a_packet(data, junk):
    story = Story(data.draw(st.sampled_from([1, 2])))
    story.begin().tool("w", "edit", "completed").end().restart()
    records = json.loads(json.dumps([dict(event.data) for event in story.events]))
    holder = data.draw(st.sampled_from(records))
    while True:
        key = data.draw(
            st.sampled_from(list(holder if type(holder) is dict else range(len(holder))))
        )
        if not holder[key] or type(holder[key]) not in (dict, list) or data.draw(st.booleans()):
            break
        holder = holder[key]
    holder[key] = junk
    events = [
        Event(e.seq, 0, e.kind, record) for e, record in zip(story.events, records, strict=True)
    ]
    packet = restore_packet(events, NOW)
    assert packet.answer in packet_text(packet.to_json()).splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_that_was_saved_again_reads_the_same(tmp_path, encoding):
    story = Story().turn()
    (tmp_path / "log").write_text(history_text(story.events) + "\n", encoding, newline="\r\n")
    assert list(read_log(tmp_path / "log")) == story.events


@pytest.mark.parametrize("content", [b"", HEADER[:9], b"\xff\x00\x01", HEADER.replace(b"1", b"2")])
def test_what_is_not_a_log_is_refused(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match="log:1: "):
        list(read_log(tmp_path / "log"))


def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(session_log, "MAX_RECORD", 2**16)
    story = Story()
    for number in range(1000):
        story.begin("x" * 4000).tool(f"call{number}", "edit").end()
    (tmp_path / "log").write_text(history_text(story.events) + "x" * 2**23)
    tracemalloc.start()
    packet = restore_packet(read_log(tmp_path / "log"), NOW)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert packet.answer == "review"
    assert peak < (tmp_path / "log").stat().st_size / 3
