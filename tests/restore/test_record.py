"""The tap and restore-check, run as an editor and a user run them."""

import asyncio
import os
import random
import resource
import signal
import subprocess
import sys
from subprocess import DEVNULL, PIPE

import acp
import pytest
from acp.schema import TextContentBlock
from drilling import wait_for
from restore.editor import AGENT, Editor, tapped
from samples import saved, target

from capdrill.core.history import Kind
from capdrill.restore.session_log import HEADER, read_log

pytestmark = pytest.mark.sandbox


def test_any_bytes_and_the_exit_status_pass_unchanged(log):
    sent = random.Random(1).randbytes(300_000) + b'\n{"a" :1}\r\n' + b"[" * 5000 + b"\nno end"
    script = "cat; echo warning >&2; exit 7"
    done = subprocess.run(tapped(log, "sh", "-c", script), input=sent, capture_output=True)
    assert (done.stdout, done.stderr, done.returncode) == (sent, b"warning\n", 7)
    assert log.stat().st_mode & 0o777 == 0o600
    assert Kind.GAP not in {event.kind for event in read_log(log)}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL])
def test_a_signal_reaches_the_agent_and_the_tap_ends_as_it_does(log, number):
    if number == signal.SIGKILL and sys.platform != "linux":
        pytest.skip("only Linux can pass SIGKILL on")
    command = tapped(log, "sh", "-c", "echo up; exec sleep 60")
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as tap:
        tap.stdout.readline()
        tap.send_signal(number)
        tap.communicate(timeout=20)  # The agent holds stderr for as long as it lives.
    assert tap.returncode == -number


def test_an_agent_may_handle_a_signal(log):
    script = "trap 'echo bye; exit 3' TERM; echo up; while :; do sleep 0.05; done"
    with subprocess.Popen(tapped(log, "sh", "-c", script), stdin=PIPE, stdout=PIPE) as tap:
        tap.stdout.readline()
        tap.terminate()
        assert (tap.stdout.read(), tap.wait()) == (b"bye\n", 3)


def test_ends_with_the_agent_though_its_child_holds_the_pipe(log):
    with subprocess.Popen(
        tapped(log, "sh", "-c", "sleep 60 & echo $!"), stdin=PIPE, stdout=PIPE
    ) as tap:
        child = int(tap.stdout.readline())
        try:
            assert tap.wait(timeout=20) == 0
        finally:
            os.kill(child, signal.SIGKILL)


def test_bad_usage_is_refused_and_harms_no_file(capdrill, log, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    for done, cause in [
        (capdrill("record", "--to", notes, "--", "true"), "not a log"),
        (capdrill("record", "--to", log, "--", "no-such-agent"), "cannot start no-such-agent"),
        (capdrill("restore-check", notes), "notes.txt:1: not a log"),
    ]:
        assert done.returncode == 2
        assert cause in done.stderr
    assert notes.read_text() == "mine"


def test_the_python_sdk_works_through_the_tap(log, repo, check):
    replies = []

    class Client:
        async def session_update(self, session_id, update, **_):
            if update.session_update == "agent_message_chunk":
                replies.append(update.content.text)

    async def converse():
        async with acp.spawn_agent_process(Client(), *tapped(log, *AGENT), cwd=repo) as (agent, _):
            await agent.initialize(protocol_version=1)
            session = await agent.new_session(cwd=str(repo), mcp_servers=[])
            turn = await agent.prompt(
                session_id=session.session_id, prompt=[TextContentBlock(type="text", text="hi")]
            )
            return session.session_id, turn.stop_reason

    session, stop_reason = asyncio.run(converse())
    assert (stop_reason, replies) == ("end_turn", ["HI"])
    packet = check()
    assert (packet["answer"], packet["session"]) == ("resume", session)


def test_the_agents_own_edit_is_no_change_but_a_commit_is(capdrill, repo, git, tmp_path):
    log = repo / "agent.jsonl"  # Nor is the log, where it lies in the workspace.
    Editor(log, repo).ask("hello").close()
    matrix = saved(tmp_path, target(cells={"restore.mode": "reset", "restore.model": "kept"}))
    done = capdrill("restore-check", log, "--matrix", matrix)
    assert done.returncode == 0
    assert "dirty: note.txt\n" in done.stdout
    assert "restore.mode: reset" in done.stdout
    git(repo, "commit", "--allow-empty", "-m", "Second")
    done = capdrill("restore-check", log)
    assert done.returncode == 1
    assert "The revision was" in done.stdout


def test_a_killed_write_stays_unknown_through_later_starts(log, repo, check):
    first = Editor(log, repo)
    first.send("session/prompt", sessionId=first.session, prompt=[{"text": "hang"}])
    first.tap.stdout.readline()
    first.tap.kill()
    first.close()
    with log.open("a") as file:
        file.write('{"seq": 99, "t"')
    before = log.read_bytes()
    second = Editor(log, repo).ask("hello").close()
    assert log.read_bytes().startswith(before)
    [call] = check("--session", first.session)["calls"]["near_the_break"]
    assert (call["status"], call["effect"]) == ("UNKNOWN", "write")
    assert check()["answer"] == "review"
    assert check("--session", second.session)["answer"] == "resume"


def test_a_second_client_matters_only_while_the_first_lives(log, repo, check):
    first = Editor(log, repo).ask("hello")
    wait_for(lambda: check()["answer"] == "resume")  # the log is written behind the traffic
    second = Editor(log, repo, first.session)
    advice = ["More than one client has this session open: close one."]
    wait_for(lambda: check()["inspect"] == advice)
    first.tap.kill()
    first.close()
    assert check()["answer"] == "resume"
    second.close()


def test_a_full_disk_stops_the_log_and_not_the_agent(log, repo, check):
    session = Editor(log, repo).ask("hello").close().session
    size = log.stat().st_size

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    editor = Editor(log, repo, session, preexec_fn=full).ask("hello").close()
    assert (editor.tap.returncode, log.stat().st_size) == (0, size)
    assert editor.complaints.count("is incomplete") == 1
    assert (check()["answer"], check()["log_complete"]) == ("review", False)

    Editor(log, repo, session).ask("hello").close()
    assert list(log.parent.iterdir()) == [log]
    assert check()["log_complete"] is False
    Editor(log, repo).ask("hello").close()
    assert check()["answer"] == "resume"


def test_taps_that_write_at_once_lose_nothing(log):
    log.parent.mkdir()
    log.write_bytes(HEADER)
    script = 'i=0; while [ $i -lt 500 ]; do echo "{\\"n\\": $i}"; i=$((i+1)); done'
    taps = [
        subprocess.Popen(tapped(log, "sh", "-c", script), stdin=DEVNULL, stdout=DEVNULL)
        for _ in "ab"
    ]
    assert [tap.wait() for tap in taps] == [0, 0]
    assert sum(event.kind is Kind.FROM_AGENT for event in read_log(log)) == 1000
