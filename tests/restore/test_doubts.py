"""What restore-check could not parse, or git cannot vouch for, is for a person to review."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from drilling import wait_for
from restore.editor import Editor, tapped
from restore.story import NOW, Story, restore_packet

from capdrill.core.history import Kind
from capdrill.restore.session_log import read_log
from capdrill.restore.workspace import workspace_line
from capdrill.sandbox.git_state import workspace_state

FORMAT_1 = Path(__file__).parents[1] / "formats/1/session-log.jsonl"


def prompt(editor, text):
    editor.send("session/prompt", sessionId=editor.session, prompt=[{"text": text}])
    return editor


@pytest.mark.sandbox
def test_a_write_behind_text_without_a_newline_is_a_gap(log, repo, check):
    editor = Editor(log, repo).ask("hello")
    wait_for(lambda: check()["answer"] == "resume")  # the log is written behind the traffic
    editor.ask("garble").ask("hello").close()
    assert (check()["answer"], check()["log_complete"]) == ("review", False)
    later = Editor(log, repo).ask("hello").close()
    assert (check()["answer"], check("--session", later.session)["answer"]) == ("review", "resume")


@pytest.mark.sandbox
def test_an_agent_that_dies_in_the_middle_of_a_line(log, repo, check):
    editor = prompt(Editor(log, repo).ask("hello"), "die in a line").close()
    Editor(log, repo, editor.session).ask("hello").close()
    assert (check()["answer"], check()["log_complete"]) == ("review", False)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (Kind.STDOUT, {"text": '... {"method": "session/update"}'}),
        (Kind.STDOUT, {"text": "a long line of which only this was kept", "cut": True}),
        (Kind.KEYS, {"text": '{"method": "session/pro'}),
        (Kind.FROM_AGENT, {"message": {"method": "session/update", "params": "tool_call"}}),
        (Kind.FROM_AGENT, {"message": '{"method": "session/update"}'}),
        (Kind.FROM_AGENT, {"message": [{"wrapped": {"method": "session/update"}}]}),
    ],
)
def test_no_later_turn_makes_up_for_a_line_that_may_hide_a_message(story, kind, data):
    assert story.turn().add(kind, **data).turn().packet()["answer"] == "review"


def test_chatter_matters_until_a_turn_completes_and_a_banner_not_at_all(story):
    story.begin().add(Kind.STDOUT, text="update available").end()
    assert story.packet()["answer"] == "review"
    assert story.turn().packet()["answer"] == "resume"
    story.add(Kind.EXIT, status=0).start().add(Kind.STDOUT, text="Welcome")
    assert story.call("session/resume", story.options()).packet()["answer"] == "resume"


def replace_by_a_copy(log):
    Path(shutil.copy(log, log.with_name("copy"))).replace(log)


@pytest.mark.sandbox
def test_a_tap_goes_on_in_the_copy_that_replaced_its_log(log, repo, check):
    editor = Editor(log, repo).ask("hello")
    replace_by_a_copy(log)
    prompt(editor, "hang").tap.stdout.readline()
    editor.tap.kill()
    editor.close()
    assert (check()["answer"], check()["log_complete"]) == ("review", False)
    assert check()["calls"]["near_the_break"][-1]["status"] == "UNKNOWN"


@pytest.mark.sandbox
@pytest.mark.parametrize("in_place", [False, True])
def test_a_log_that_is_put_back_to_an_earlier_copy(log, repo, check, in_place):
    editor = Editor(log, repo).ask("hello")
    wait_for(lambda: check()["answer"] == "resume")
    earlier = shutil.copy(log, log.with_name("earlier"))
    prompt(editor, "hang").tap.stdout.readline()
    if in_place:
        log.write_bytes(earlier.read_bytes())
        editor.tap.terminate()
    else:
        earlier.replace(log)
        editor.tap.kill()
    editor.close()
    assert (check()["answer"], check()["log_complete"]) == ("review", False)


@pytest.mark.sandbox
def test_a_copy_of_a_finished_log_is_as_good(log, repo, check):
    Editor(log, repo).ask("hello").close()
    replace_by_a_copy(log)
    assert check()["answer"] == "resume"


@pytest.mark.sandbox
def test_a_copy_does_not_spoil_the_sessions_that_follow(log, repo, check):
    editor = Editor(log, repo).ask("hello")
    editor.tap.kill()
    editor.close()
    replace_by_a_copy(log)
    assert check("--session", Editor(log, repo).ask("hi").close().session)["answer"] == "resume"


@pytest.mark.sandbox
def test_a_neighbour_whose_tap_is_killed_at_an_unknown_time(log, repo, check):
    mine, other = Editor(log, repo), prompt(Editor(log, repo), "hang")
    other.tap.stdout.readline()
    wait_for((repo / "note.txt").exists)
    mine.ask("hello").close()
    later = Editor(log, repo).ask("hello").close()
    assert check("--session", later.session)["answer"] == "review"
    other.tap.kill()
    other.close()
    assert check("--session", mine.session)["answer"] == "review"


def test_the_stash_of_another_worktree_is_no_change(repo):
    sh(repo, "git worktree add ../other")
    then = workspace_state(repo)
    sh(repo, "cd ../other; echo two >a.txt; git stash")
    assert not workspace_line(then, workspace_state(repo)).doubts


def sh(repo, script):
    git = 'git() { command git -c user.name=t -c user.email=t@example.com "$@"; }'
    subprocess.run(["sh", "-ec", f"{git}\n{script}"], cwd=repo, check=True, capture_output=True)


SIDE = "git checkout -b side; git commit --allow-empty -m Side; git checkout main"
STAGED = "echo two >a.txt; git add a.txt; echo three >a.txt"
RESTAGED = "echo six >a.txt; git add a.txt; echo three >a.txt"
NESTED = "git init inner; cd inner; git commit --allow-empty -m One; git branch -M main"


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (SIDE, "git merge --no-ff --no-commit side", "middle of a merge"),
        (SIDE, "git cherry-pick side || true", "middle of a cherry-pick"),
        ("", "git bisect start", "middle of a bisect"),
        ("", "git format-patch -1 --stdout | git am || true", "middle of a rebase or an am"),
        (f"{SIDE}; git merge --no-ff --no-commit side", "git merge --abort", "was in the middle"),
        (f"{NESTED}; {SIDE}", "git -C inner merge --no-ff --no-commit side", "a merge in inner"),
        *(("", f"touch .git/{name}.lock", "locked") for name in ("index", "refs/heads/main")),
        (STAGED, RESTAGED, "staged content differs"),
        ("git update-index --assume-unchanged a.txt", "echo six >a.txt", "not to watch"),
        ("git update-index --assume-unchanged a.txt", "rm a.txt", "not to watch"),
        ("git update-index --skip-worktree a.txt", "echo six >a.txt", "not to watch"),
        ("", "git update-index --assume-unchanged a.txt; echo six >a.txt", "not to watch"),
        ("echo two >a.txt", "chmod +x a.txt", "executable"),
        ("echo two >a.txt; git stash", "git stash drop", "stash"),
    ],
)
def test_what_git_status_does_not_show(repo, before, after, said):
    sh(repo, before)
    then = workspace_state(repo)
    if not then["unfinished"]:
        assert not workspace_line(then, workspace_state(repo)).doubts
    sh(repo, after)
    (doubt,) = workspace_line(then, workspace_state(repo)).doubts
    assert said in doubt.inspect


@pytest.mark.sandbox
def test_a_merge_that_the_agent_left_unfinished(log, repo, check):
    sh(repo, f"{SIDE}; git merge --no-ff --no-commit side")
    Editor(log, repo).ask("hello").close()
    assert (check()["answer"], check()["workspace"]["state"]) == ("review", "unknown")


def test_a_log_of_format_1_vouches_for_what_it_recorded_and_no_more():
    events = list(read_log(FORMAT_1))
    then = [event.data for event in events if event.kind is Kind.WORKSPACE][-1]
    now = {**then, "staged": {}, "unwatched": {}, "executable": ["note.txt"], "stash": "abc"}
    assert restore_packet(events, now).answer == "resume"
    assert restore_packet(events, now | {"unwatched": {"a.txt": "0"}}).answer == "review"


def killed_neighbour(story, cwd):
    story.start().call("session/new", {"sessionId": "other"}, sessionId=None, cwd=cwd)
    story.send("session/prompt", sessionId="other", prompt=[{"text": "go"}])
    story.add(Kind.EXIT, status=-9).starts -= 1
    return story


@pytest.mark.parametrize(
    ("cwd", "answer"), [("/w", "review"), ("/w/sub", "review"), ("/", "review"), ("/x", "resume")]
)
def test_another_session_that_was_killed_mid_turn(cwd, answer):
    story = killed_neighbour(Story().turn(), cwd)
    assert restore_packet(story.events, NOW, "s").answer == answer
    assert story.turn().packet()["answer"] == answer
    assert restore_packet(story.events, NOW, "s").answer == "resume"


@pytest.mark.sandbox
@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LANG": "C.UTF-8", "A": "b=c"}])
def test_the_agent_gets_the_environment_that_the_tap_got(log, locale):
    command = tapped(log, shutil.which("env"))
    done = subprocess.run(command, env=locale, input="", capture_output=True, text=True)
    assert dict(line.split("=", 1) for line in done.stdout.splitlines()) == locale
    assert json.loads(log.read_text().splitlines()[-1])["status"] == 0


def test_going_idle_without_a_reason_completes_no_turn():
    assert Story(2).begin().end(None).doubted() == {"turn": "unknown"}


def test_a_terminal_of_the_agent_outlives_its_tool_call_until_it_exits():
    story = Story(2).begin().update("terminal_update", terminalId="t", command="./migrate.sh")
    assert story.tool("c", "execute", "completed").end().doubted() == {"calls": "unknown"}
    story.update("terminal_update", terminalId="t", exitStatus={})
    assert story.update("terminal_output_chunk", terminalId="t").doubted() == {}


def test_a_task_of_the_agent_needs_review_until_it_ends():
    story = Story().begin().update("async_task_spawned", asyncTaskId="t").end()
    assert story.doubted() == {"calls": "unknown"}
    assert story.update("async_task_state_update", asyncTaskId="t", state="stopped").doubted() == {}


def test_an_error_notice_holds_until_a_turn_completes():
    story = Story(2).turn().update("notice", severity="error", title="Disk full")
    assert story.doubted() == {"turn": "unknown"}
    assert story.turn().doubted() == {}


def test_an_extension_request_may_act_until_it_is_answered():
    story = Story().turn().send("_tools/call")
    assert story.doubted() == {"calls": "unknown"}
    assert story.answer({}).doubted() == {}


def test_any_option_that_a_reopening_resets_is_a_change():
    def options(confined):
        usual = story.options()["configOptions"]
        return {"configOptions": [*usual, {"id": "confined", "currentValue": confined}]}

    story = Story()
    story.update("config_option_update", **options(True)).turn().add(Kind.EXIT).start()
    assert story.call("session/resume", options(False)).doubted() == {"runtime": "changed"}
    story.call("session/set_config_option", options(True), configId="confined", value=True)
    assert story.doubted() == {}
