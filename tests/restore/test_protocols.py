"""Logs of the vendors' own protocols get the same answers as those of ACP."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from restore.story import NOW, restore_packet
from samples import target

from capdrill.core.history import Event, Kind
from capdrill.restore.ledger import Ledger
from capdrill.restore.losses import known_losses
from capdrill.truth.results import Results


class Log:
    def __init__(self):
        self.events, self.starts = [], 0
        self.add(Kind.WORKSPACE, **NOW).start()

    def add(self, kind, **data):
        self.events.append(Event(len(self.events), 0, kind, {"process": self.starts, **data}))
        return self

    def spawn(self, *argv):
        self.starts += 1
        return self.add(Kind.START, argv=list(argv), cwd="/w")

    def send(self, **message):
        return self.add(Kind.TO_AGENT, message=message)

    def hear(self, **message):
        return self.add(Kind.FROM_AGENT, message=message)

    def die(self):
        return self.add(Kind.EXIT, status=-9)

    def turn(self):
        return self.prompt().begin().end()

    def packet(self):
        return restore_packet(self.events, NOW).to_json()

    def doubted(self):
        lines = restore_packet(self.events, NOW).lines
        return {name: line.state for name, line in lines.items() if line.doubts}


class Claude(Log):
    NAMES = "claude-code", "stream-json"

    def start(self, *flags):
        self.mode = "default"
        return self.spawn("/bin/claude", *flags)

    def resume(self):
        return self.start("--resume", "s")

    def prompt(self, text="go", **more):
        return self.send(type="user", message={"content": text}, **more)

    def begin(self, session="s"):
        stated = {"model": "m", "permissionMode": self.mode, "claude_code_version": "1.0.0"}
        return self.hear(type="system", subtype="init", session_id=session, **stated)

    def control(self, subtype, **fields):
        self.send(type="control_request", request_id="r", request={"subtype": subtype, **fields})
        return self.hear(
            type="control_response", response={"subtype": "success", "request_id": "r"}
        )

    def restrict(self):
        self.mode = "plan"
        return self.control("set_permission_mode", mode="plan").turn()

    def cancel(self):
        return self.control("interrupt")

    def tool(self, name="Bash"):
        call = {"type": "tool_use", "id": "c", "name": name, "input": {}}
        return self.hear(type="assistant", message={"content": [call]})

    def settle(self):
        return self.hear(
            type="user", message={"content": [{"type": "tool_result", "tool_use_id": "c"}]}
        )

    def end(self, failed=False, **more):
        return self.hear(type="result", subtype="success", is_error=failed, **more)


class Codex(Log):
    NAMES = "codex", "app-server"

    def start(self, method="thread/start", states=(), **params):
        self.spawn("/bin/codex", "app-server").send(id=0, method="initialize", params={})
        self.hear(id=0, result={"userAgent": "editor/1.0.0 (Linux)"})
        stated = {"model": "m", "sandbox": {"type": "workspaceWrite"}, "approvalPolicy": "never"}
        stated |= {"modelProvider": "ours", "approvalsReviewer": "user", **dict(states)}
        self.send(id=1, method=method, params=params)
        return self.hear(id=1, result={"thread": {"id": "s"}, "cwd": "/w", **stated})

    def call(self, method, **params):
        return self.send(id=4, method=method, params={"threadId": "s", **params})

    def grant(self):
        return self.hear(id=4, result={})

    def resume(self):
        return self.start("thread/resume", threadId="s")

    def prompt(self, text="go", **more):
        params = {"threadId": "s", "input": [{"type": "text", "text": text}], **more}
        return self.send(id=2, method="turn/start", params=params)

    def begin(self):
        return self.hear(id=2, result={"turn": {"id": "t"}}).notify("turn/started")

    def notify(self, method, **params):
        return self.hear(method=method, params={"threadId": "s", **params})

    def restrict(self):
        return self.prompt(sandboxPolicy={"type": "readOnly"}, approvalPolicy="never").begin().end()

    def cancel(self):
        return self.send(id=3, method="turn/interrupt", params={"threadId": "s"})

    def tool(self, name="commandExecution"):
        self.item = {"type": name, "id": "c"}
        return self.notify("item/started", item=self.item | {"status": "inProgress"})

    def settle(self):
        return self.notify("item/completed", item=self.item | {"status": "completed"})

    def end(self, failed=False):
        return self.notify("turn/completed", turn={"status": "failed" if failed else "completed"})


@pytest.fixture(params=[Claude, Codex])
def log(request):
    return request.param()


def test_a_clean_turn_resumes_and_so_does_the_next_process(log):
    packet = log.prompt("fix it").begin().tool().settle().end().die().packet()
    assert (packet["inspect"], packet["session"], packet["other_sessions"]) == ([], "s", [])
    assert packet["input"]["last_accepted"]["text"] == "fix it"
    assert [call["status"] for call in packet["calls"]["near_the_break"]] == ["completed"]
    assert log.resume().turn().doubted() == {}


def test_input_that_the_agent_never_showed_is_uncertain(log):
    packet = log.turn().die().resume().prompt("more").die().packet()
    assert [sent["text"] for sent in packet["input"]["uncertain"]] == ["more"]


def test_a_failed_turn_needs_review(log):
    assert log.prompt().begin().end(failed=True).doubted() == {"turn": "unknown"}


def test_what_is_said_of_a_call_after_a_cancel_settles_nothing(log):
    assert log.prompt().begin().tool().cancel().settle().end().turn().doubted() == {
        "calls": "unknown"
    }


def test_a_tool_that_capdrill_never_heard_of_may_write(log):
    (call,) = log.prompt().begin().tool("Teleport").die().packet()["calls"]["near_the_break"]
    assert (call["status"], call["effect"]) == ("UNKNOWN", "write")


def test_a_mode_that_a_resume_drops_is_a_change(log):
    assert log.turn().restrict().doubted() == {}
    assert log.die().resume().turn().doubted() == {"runtime": "changed"}
    assert log.restrict().doubted() == {}


def test_the_matrix_speaks_for_the_surface_that_was_recorded(log):
    agent, surface = log.NAMES
    matrix = Results.of(
        target(agent, surface=name, cells={"restore.mode": value})
        for name, value in ((surface, "reset"), ("acp", "kept"))
    )
    found = known_losses(matrix, Ledger(log.turn().events).find(None).owner)
    assert [loss["row"] for loss in found["losses"]] == ["restore.mode"]


def test_a_first_prompt_counts_before_claude_has_named_its_session():
    packet = Claude().turn().die().start("--continue").prompt("more").die().packet()
    assert [sent["text"] for sent in packet["input"]["uncertain"]] == ["more"]


def test_a_fork_is_a_session_of_its_own():
    log = Claude().turn().die().start("--resume=s", "--fork-session").prompt().begin("f").end()
    assert [log.packet()[key] for key in ("inspect", "session", "other_sessions")] == [
        [],
        "f",
        ["s"],
    ]


def test_input_during_a_turn_is_taken_only_if_the_result_names_it():
    def uncertain(**result):
        log = Claude().prompt(uuid="a").begin().prompt("also", uuid="b").end(**result)
        return [sent["text"] for sent in log.packet()["input"]["uncertain"]]

    assert (uncertain(user_message_uuids=["a", "b"]), uncertain()) == ([], ["also"])


def test_a_background_task_needs_review_until_it_reports():
    log = Claude().prompt().begin().hear(type="system", subtype="task_started", task_id="b").end()
    assert log.doubted() == {"calls": "unknown"}
    assert log.hear(type="system", subtype="task_notification", task_id="b").doubted() == {}
    log.hear(type="system", subtype="task_started", task_id="c")
    assert log.die().resume().turn().doubted() == {"calls": "unknown"}


def test_a_resume_that_goes_on_in_another_session_needs_review():
    log = Claude().turn().die().resume().prompt().begin("fresh").end()
    assert (log.packet()["session"], log.doubted()) == ("fresh", {"turn": "unknown"})


def test_of_two_prompts_before_a_turn_only_the_first_is_surely_taken():
    log = Claude().prompt().prompt("also").begin().end()
    assert [sent["text"] for sent in log.packet()["input"]["uncertain"]] == ["also"]
    assert log.begin().end().doubted() == {}


def test_half_a_mode_or_a_mode_that_was_not_granted_is_no_choice():
    log = Codex().restrict().die().resume().prompt(approvalPolicy="never").begin().end()
    assert log.doubted() == {"runtime": "changed"}
    for sandbox, doubted in (("read-only", {"runtime": "changed"}), ("workspace-write", {})):
        log.die().start("thread/resume", threadId="s", sandbox=sandbox, approvalPolicy="never")
        assert log.doubted() == doubted


@pytest.mark.parametrize(
    ("ending", "is_normal"),
    [
        ({"stop_reason": "stop_sequence"}, True),
        ({"stop_reason": "tool_use", "structured_output": {}}, True),
        ({"stop_reason": "max_tokens"}, False),
        ({"stop_reason": "never_heard_of"}, False),
        ({"terminal_reason": "completed", "stop_reason": "refusal"}, False),
        ({"terminal_reason": "hook_stopped"}, False),
    ],
)
def test_only_an_ending_that_is_known_to_be_normal_completes_a_turn(ending, is_normal):
    doubted = Claude().prompt().begin().end(**ending).doubted()
    assert doubted == ({} if is_normal else {"turn": "unknown"})


@pytest.mark.parametrize(
    "lose",
    [
        lambda: Claude().turn().hear(type="system", subtype="session_writes_lost"),
        lambda: Claude().turn().hear(type="system", subtype="mirror_error", error="timeout"),
        lambda: Claude().start("--no-session-persistence").turn(),
        lambda: Codex().start(ephemeral=True).turn(),
        lambda: Codex().start(states={"thread": {"id": "s", "ephemeral": True}}).turn(),
        lambda: Codex().turn().notify("warning", message="Failed to save the transcript"),
    ],
)
def test_no_later_turn_makes_up_for_a_conversation_that_was_not_saved(lose):
    assert lose().die().resume().turn().doubted() == {"turn": "unknown"}


@pytest.mark.parametrize(
    "disturb",
    [
        lambda: Claude().turn().hear(type="conversation_reset"),
        lambda: Claude().turn().hear(type="system", subtype="never_heard_of", error="x"),
        lambda: Codex().turn().call("thread/rollback").grant(),
        lambda: Codex().turn().notify("thread/reverted"),
        lambda: Codex().turn().notify("error", error={"message": "x"}),
        lambda: Codex().turn().notify("thread/status/changed", status={"type": "systemError"}),
    ],
)
def test_trouble_after_a_turn_holds_until_another_completes(disturb):
    log = disturb().die().resume()
    assert log.doubted()["turn"] == "unknown"
    assert log.turn().doubted() == {}


def test_an_archived_thread_needs_review_until_it_is_back():
    log = Codex().turn().notify("thread/archived", threadId="another")
    assert log.doubted() == {}
    assert log.call("thread/archive").grant().doubted() == {"turn": "unknown"}
    assert log.call("thread/unarchive").grant().doubted() == {}


LONG = [f"/folder/{number}" for number in range(200)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"sandbox": {"type": "workspaceWrite", "networkAccess": True}}),
        ({}, {"sandbox": {"type": "workspaceWrite", "neverHeardOf": "on"}}),
        ({}, {"approvalsReviewer": "auto_review"}),
        ({}, {"modelProvider": "theirs"}),
        ({"runtimeWorkspaceRoots": ["/w"]}, {"runtimeWorkspaceRoots": ["/w", "/"]}),
        ({"runtimeWorkspaceRoots": LONG}, {"runtimeWorkspaceRoots": [*LONG, "/"]}),
        ({"approvalPolicy": {"granular": {"rules": True}}}, {"approvalPolicy": {"granular": {}}}),
    ],
)
def test_a_threads_settings_are_compared_whole(before, after):
    log = Codex().start(states=before).turn().die()
    assert log.start("thread/resume", before, threadId="s").doubted() == {}
    assert log.die().start("thread/resume", after, threadId="s").doubted() == {"runtime": "changed"}


def test_what_the_client_asks_for_or_the_agent_only_spells_out_is_no_change():
    log = Codex().prompt(sandboxPolicy={"type": "workspaceWrite"}).begin().end().die()
    sandbox = {"type": "workspaceWrite", "networkAccess": False, "writableRoots": []}
    states = {"sandbox": sandbox, "modelProvider": "theirs"}
    assert log.start("thread/resume", states, threadId="s", modelProvider="theirs").doubted() == {}


@pytest.mark.parametrize("subtype", ["mcp_call", "rewind_files", "never_heard_of"])
def test_a_control_request_may_act_until_it_is_answered(subtype):
    log = Claude().send(type="control_request", request_id="q", request={"subtype": subtype}).turn()
    assert log.doubted() == {"calls": "unknown"}
    log.hear(type="control_response", response={"subtype": "success", "request_id": "q"})
    assert log.doubted() == {}


@pytest.mark.parametrize("method", ["mcpServer/tool/call", "command/exec", "thread/rollback"])
def test_a_request_to_an_app_server_may_act_until_it_is_answered(method):
    log = Codex().turn().call(method)
    assert log.doubted() == {"calls": "unknown"}
    assert log.hear(id=4, error={"message": "no"}).doubted() == {}


def test_a_question_without_an_answer_leaves_nothing_to_check():
    assert Codex().turn().call("model/list").die().doubted() == {}


def test_a_process_of_the_client_needs_review_until_it_exits():
    log = Codex().turn().call("process/spawn", processHandle="p").grant()
    assert log.doubted() == {"calls": "unknown"}
    assert log.notify("process/exited", processHandle="p").doubted() == {}


@pytest.mark.parametrize(("status", "has_ended"), [("completed", True), ("paused", False)])
def test_a_task_may_end_by_an_update(status, has_ended):
    log = Claude().prompt().begin().hear(type="system", subtype="task_started", task_id="b").end()
    log.hear(type="system", subtype="task_updated", task_id="b", patch={"status": status})
    assert log.doubted() == ({} if has_ended else {"calls": "unknown"})


VOCABULARY = """
type subtype user system init result assistant control_response response request message content
session_id uuid user_message_uuids id method params threadId turn item status turn/start
thread/resume item/completed thread/settings/updated sandbox cwd error
warning control_request session_writes_lost task_updated patch thread/archive process/spawn
"""
WORDS = st.sampled_from(VOCABULARY.split())
SHAPES = st.recursive(
    WORDS | st.none() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.sampled_from([Claude, Codex]),
    st.lists(st.tuples(st.booleans(), st.dictionaries(WORDS, SHAPES, max_size=5)), max_size=6),
)
def test_no_message_of_any_shape_hides_an_open_write(protocol, messages):
    log = protocol().prompt().begin().tool()
    for from_client, message in messages:
        (log.send if from_client else log.hear)(**message)
    assert log.packet()["answer"] == "review"
