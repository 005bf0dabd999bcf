"""Writes that are easy to lose sight of, each beside the clean case that it resembles."""

import pytest
from restore.story import NOW, Story, restore_packet

from capdrill.core.history import Kind

CUTS = [
    lambda story: story.send("session/cancel"),
    lambda story: story.add(Kind.SIGNAL, signal="SIGINT"),
    lambda story: story.add(Kind.HANGUP),
]
UNKNOWN_WRITE = ("w", "UNKNOWN", "write")


def child_call(story, session="k", id="w", kind="execute", status="in_progress"):
    return story.update("tool_call_update", session, toolCallId=id, kind=kind, status=status)


def announce(story, child="k", parent="s"):
    return story.update("subagent_update", parent, sessionId=child)


def terminal(story):
    return story.ask("terminal/create", command="deploy").reply({"terminalId": "t"})


@pytest.mark.parametrize("cut", CUTS)
def test_a_call_that_crosses_a_cut_is_unknown_and_the_next_turns_is_not(story, cut):
    cut(story.begin()).tool("w", "execute", "failed").end("cancelled")
    story.begin().tool("next", "edit", "completed").end()
    assert story.calls() == [("next", "completed", "write"), UNKNOWN_WRITE]
    assert story.doubted() == {"calls": "unknown"}


def test_a_call_first_seen_after_the_cancelled_turns_end_is_unknown(story):
    story.begin().send("session/cancel").end("cancelled").tool("w", "execute", "failed")
    assert story.calls() == [UNKNOWN_WRITE]


def test_a_cancel_spares_calls_that_had_ended_and_later_turns(story):
    story.begin().tool("a", "edit", "completed").send("session/cancel").settle("a", "completed")
    story.end("cancelled").send("session/cancel").begin().tool("b", "edit", "failed").end()
    assert story.doubted() == {}


@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_lasts_until_the_running_turn_ends_not_a_queued_one(cut):
    story = Story().begin().send("session/prompt", prompt=[])
    queued = story.id
    cut(story).answer({"stopReason": "cancelled"}, queued).send("session/prompt", prompt=[])
    story.tool("w", "execute", "failed").end("cancelled").tool("next", "edit", "completed")
    assert story.calls() == [("next", "completed", "write"), UNKNOWN_WRITE]


@pytest.mark.parametrize("cancel_first", [True, False])
def test_a_cancel_reaches_a_subagent_that_is_not_yet_announced(story, cancel_first):
    story.begin()
    if not cancel_first:
        child_call(story)
    story.send("session/cancel")
    assert announce(child_call(story, status="failed")).calls() == [UNKNOWN_WRITE]


def test_a_subagents_cancel_cuts_its_calls_and_not_its_parents(story):
    child_call(announce(story.begin())).send("session/cancel", sessionId="k")
    child_call(story, status="failed").tool("own", "edit", "completed").end()
    assert story.calls() == [("own", "completed", "write"), UNKNOWN_WRITE]


@pytest.mark.parametrize("announced_first", [True, False])
def test_a_subagents_file_write_needs_an_answer(story, announced_first):
    story.begin()
    if announced_first:
        announce(story)
    announce(story.ask("fs/write_text_file", session="k", path="/x")).end()
    assert story.calls() == [("fs-9", "UNKNOWN", "write")]
    assert story.reply({}).doubted() == {}


def test_a_call_may_precede_its_subagents_announcement(story):
    announce(announce(child_call(story.begin(), "inner"), "inner", "k"))
    announce(story, "s", "inner").end()
    assert story.calls() == [UNKNOWN_WRITE]
    assert child_call(story, "inner", status="completed").doubted() == {}


def test_a_subagent_may_be_announced_as_spawned(story):
    child_call(story.begin().update("subagent_spawned", subagentSessionId="k")).end()
    assert story.calls() == [UNKNOWN_WRITE]


def test_a_subagent_that_is_never_announced_counts_for_a_chosen_session(story):
    child_call(story.begin()).end()
    [doubt] = restore_packet(story.events, NOW, "s").inspect
    assert "may be its subagents" in doubt


def test_a_subagents_call_cannot_settle_its_parents(story):
    child_call(announce(story.begin().tool("w", "execute")), status="completed").end()
    assert UNKNOWN_WRITE in story.calls()


@pytest.mark.parametrize(
    ("method", "result", "status"),
    [
        ("wait_for_exit", {"exitCode": 0}, "completed"),
        ("wait_for_exit", {"exitCode": None, "signal": "SIGKILL"}, "failed"),
        ("output", {"exitStatus": {"exitCode": 1}}, "failed"),
        ("output", {"exitStatus": None}, "UNKNOWN"),
        ("kill", {}, "failed"),
        ("release", None, "failed"),
    ],
)
def test_a_terminal_runs_until_the_client_says_otherwise(story, method, result, status):
    terminal(story.begin()).end().ask(f"terminal/{method}", terminalId="t")
    assert story.doubted() == {"calls": "unknown"}
    assert story.reply(result).calls() == [("terminal-9", status, "write")]


def test_a_release_keeps_the_exit_status(story):
    terminal(story.begin()).ask("terminal/wait_for_exit", terminalId="t").reply({"exitCode": 0})
    story.ask("terminal/release", terminalId="t").reply({}).end()
    assert (story.calls(), story.doubted()) == ([("terminal-9", "completed", "write")], {})


def test_a_refused_terminal_never_ran_but_a_refused_kill_stops_nothing(story):
    assert story.begin().ask("terminal/create").refuse().end().doubted() == {}
    terminal(story.begin()).ask("terminal/kill", terminalId="t").refuse().end()
    assert story.doubted() == {"calls": "unknown"}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("tool_call", {"kind": "read"}),
        ("tool_call_update", {"kind": "read"}),
        ("tool_call", {"kind": "edit"}),
        ("tool_call", {"kind": "execute", "title": "list"}),
    ],
)
def test_another_call_with_the_same_id_settles_nothing(story, name, fields):
    story.begin()
    story.update("tool_call", toolCallId="w", kind="execute", title="deploy", status="in_progress")
    story.update(name, toolCallId="w", status="completed", **fields).end()
    assert UNKNOWN_WRITE in story.calls()


def test_a_call_may_be_refined(story):
    story.begin().update("tool_call", toolCallId="a", kind="execute", title="bash")
    story.update("tool_call", toolCallId="a", kind="execute", title="ls").settle("a", "completed")
    story.ask("session/request_permission", toolCall={"toolCallId": "b"})
    assert story.tool("b", "read", "completed").end().doubted() == {}


@pytest.mark.parametrize("method", ["fs/read_text_file", "fs/write_text_file"])
def test_a_request_id_that_is_used_again_settles_nothing(story, method):
    story.begin().ask("fs/write_text_file", path="/x").ask(method, path="/y").reply({}).end()
    assert ("fs-9", "UNKNOWN", "write") in story.calls()
